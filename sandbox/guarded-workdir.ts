import { basename, join } from 'node:path';
import { isInside } from '../leases/is-inside.js';
import { type Mount, writable } from '../linux/bubblewrap.js';
import type { MountPrograms } from '../linux/mount-namespace.js';
import { arrange } from './arrange.js';
import { excludeFromGit } from './home.js';
import { type Denial, type Indexes, rulesFor } from './indexes.js';
import { LateMasks } from './keep-hidden.js';
import { type GitGuards, gitFolderOutside, restoreGuards } from './repositories.js';
import type { SandboxRequest } from './sandbox.js';
import type { Stage } from './stage.js';
import {
  closedFoldersAbove,
  denialOf,
  guardSettings,
  indexTrees,
  maskDenied,
  pinFolders,
  type Shown,
  type ShownTree,
  shownOf,
} from './workdir.js';

export interface WorkdirMounts {
  /** The workdir, with its masks and read-only settings. */
  readonly inWorkdir: readonly Mount[];
  /** They go last, in their own order. */
  readonly pins: readonly Mount[];
}

/** The workdir as one sandbox has it, with its denied files hidden for as long as the program runs. */
export class GuardedWorkdir {
  /** The names of the files that are hidden. */
  readonly deniedNames = new Set<string>();

  readonly #request: SandboxRequest;
  readonly #stage: Stage;
  readonly #denial: Denial;
  readonly #lateMasks: LateMasks;
  readonly #onExposed: () => void;
  readonly #releases: (() => void)[] = [];
  #guards: GitGuards | undefined;

  /** `onExposed` is called if a denied file can no longer be kept hidden. */
  constructor(
    request: SandboxRequest,
    stage: Stage,
    programs: MountPrograms,
    onExposed: () => void,
  ) {
    this.#request = request;
    this.#stage = stage;
    this.#denial = denialOf(request.workdir, request.filters);
    this.#lateMasks = new LateMasks(programs, onExposed);
    this.#onExposed = onExposed;
  }

  async prepare(indexes: Indexes, signal: AbortSignal): Promise<WorkdirMounts> {
    const { root, sandbox } = this.#request.workdir;
    const mounts = mountsOf(this.#request);
    const trees = indexTrees(root, mounts, indexes, this.#denial);
    this.#releases.push(...trees.map((tree) => () => tree.release()));
    for (const { index } of trees) await index.refresh();

    const list = (paths: (tree: ShownTree) => Iterable<string>): Shown[] =>
      trees.flatMap((tree) => shownOf(tree, paths(tree), mounts));
    const settings = list(({ index }) => index.settings);
    const denied = list(({ index }) => [...index.denied, ...index.unreadable]);
    denied.push(...closedFoldersAbove([...denied, ...settings]));
    for (const { at } of denied) this.#noteName(at);
    for (const tree of trees) {
      const onDenied = (path: string): void =>
        shownOf(tree, [path], mounts).forEach((entry) => this.#hideLater(entry));
      this.#releases.unshift(tree.index.listen(onDenied, this.#onExposed));
    }

    const masks = await maskDenied(root, denied, this.#stage, signal);
    const gitFolders = mounts.map(({ at }) => at).filter((at) => !isInside(at, root));
    const sharedToRead = sandbox.read.filter((path) => isInside(path, root));
    const guarded = guardSettings(settings, gitFolders, sharedToRead, mounts);
    this.#guards = guarded.guards;
    return {
      inWorkdir: [...mounts, ...guarded.mounts, ...masks.mounts],
      pins: pinFolders(masks.secret),
    };
  }

  /** `pid` is the sandbox's first process. */
  started(pid: number | undefined, mayNest: boolean): void {
    this.#lateMasks.start(pid, mayNest);
  }

  /** Call it once, when the processes are gone. */
  async close(): Promise<void> {
    for (const release of this.#releases) release();
    await this.#lateMasks.close();
    if (!this.#guards || !(await restoreGuards(this.#guards))) return;
    this.#request.warn(
      'git_settings_restored',
      'The task changed where git looks for its config or hooks. That was taken back.',
    );
  }

  #hideLater(entry: Shown): void {
    // A name that is denied anywhere stays so when its folder is renamed.
    const isDeniedAnywhere = rulesFor(this.#denial, '').isDenied(join('any', basename(entry.at)));
    this.#lateMasks.hide(entry, !isDeniedAnywhere);
    this.#noteName(entry.at);
  }

  #noteName(at: string): void {
    const name = basename(at);
    if (!this.deniedNames.has(name)) excludeFromGit(this.#stage, name);
    this.deniedNames.add(name);
  }
}

function mountsOf({ workdir: { root }, isReadOnly, mounts: copy }: SandboxRequest): Mount[] {
  const mounts =
    copy ?? [root, gitFolderOutside(root)].flatMap((path) => (path ? writable(path) : []));
  return arrange(isReadOnly ? mounts.map(toReadOnly) : mounts);
}

function toReadOnly(mount: Mount): Mount {
  if (mount.type === 'write') return { ...mount, type: 'read' };
  return mount.type === 'overlay' ? { ...mount, work: undefined } : mount;
}
