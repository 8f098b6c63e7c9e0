import { watch } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { findGitFolders } from '../files/ignore/git-folders.js';
import { isInside } from '../leases/is-inside.js';
import { type Mount, writable } from '../linux/bubblewrap.js';
import type { MountPrograms } from '../linux/mount-namespace.js';
import { toSystemPath } from '../linux/names.js';
import { arrange } from './arrange.js';
import { excludeFromGit } from './home.js';
import { type Denial, type Indexes, rulesFor } from './indexes.js';
import { LateMasks } from './keep-hidden.js';
import { statusAt } from './look.js';
import { unavailable } from './remedies.js';
import { type GitGuards, gitFolderOutside } from './repositories.js';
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
  /** Git would prune a linked work tree whose `.git` it does not find. */
  readonly otherWorkTrees: readonly Mount[];
  /** They go last, in their own order. */
  readonly pins: readonly Mount[];
}

/** Bubblewrap takes 9,000 arguments, and a second for every 500 mounts. */
const MAX_MOUNTS = 2000;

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
  readonly #guards: GitGuards = { folders: [], readOnly: [], workTrees: [], steerings: [] };

  /** `onExposed` is called if a denied or read-only file can no longer be guarded. */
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

  /** `workdirs` are the roots of all that are served. */
  async prepare(
    indexes: Indexes,
    workdirs: readonly string[],
    signal: AbortSignal,
  ): Promise<WorkdirMounts> {
    const { workdir } = this.#request;
    const { root } = workdir;
    const mounts = mountsOf(this.#request, workdirs);
    const trees = indexTrees(root, mounts, indexes, this.#denial);
    this.#releases.push(...trees.map((tree) => () => tree.release()));
    for (const { index } of trees) await index.refresh();

    const list = (paths: (tree: ShownTree) => Iterable<string>): Shown[] =>
      trees.flatMap((tree) => shownOf(tree, paths(tree), mounts));
    const settings = list(({ index }) => index.settings);
    const denied = list(({ index }) => [...index.denied, ...index.unreadable]);
    denied.push(...closedFoldersAbove([...denied, ...settings]));
    for (const { at } of denied) this.#note(at);
    for (const tree of trees) {
      const onDenied = (path: string): void =>
        shownOf(tree, [path], mounts).forEach((entry) => this.#hideLater(entry));
      this.#releases.unshift(tree.index.listen(onDenied, this.#onExposed));
    }

    const guarded = guardSettings(settings, mounts, { denied, workdir }, this.#guards);
    if (denied.length + guarded.length > MAX_MOUNTS) {
      throw unavailable(
        `the workdir has ${denied.length} denied files and ${guarded.length} settings of git and agents, and at most ${MAX_MOUNTS} can be guarded one by one`,
        'deny their folder as a whole in SERVERFS_EXTRA_DENY_GLOBS, or share it in SERVERFS_SANDBOX_WRITE',
      );
    }
    for (const mount of guarded) if (mount.type === 'read') this.#keepReadOnly(mount);
    this.#releases.push(...this.#guards.steerings.map((each) => each.watch(this.#onExposed)));
    const masks = await maskDenied(root, denied, this.#stage, signal);
    this.#lateMasks.reuse(masks);
    return {
      inWorkdir: [...mounts, ...guarded, ...masks.mounts],
      otherWorkTrees: this.#guards.workTrees
        .filter((tree) => !isInside(tree, root))
        .map((tree) => this.#stage.show(join(tree, '.git'), '')),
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
    const changed = await Promise.all(this.#guards.steerings.map((each) => each.restore()));
    if (!changed.includes(true)) return;
    this.#request.warn(
      'git_settings_restored',
      'The task changed where git looks for its config or hooks. That was taken back.',
    );
  }

  /** Git saves its config by renaming another file over it, as editors do, and the mount falls off. */
  #keepReadOnly({ at, from }: { readonly at: string; readonly from: string }): void {
    if (!statusAt(from)?.isFile()) return;
    const watcher = watch(toSystemPath(dirname(from)), { persistent: false }, (event, name) => {
      if (event === 'rename' && name === basename(from)) this.#lateMasks.makeReadOnly(at, from);
    });
    watcher.on('error', this.#onExposed);
    this.#releases.push(() => watcher.close());
  }

  #hideLater(entry: Shown): void {
    this.#lateMasks.hide(entry);
    this.#note(entry.at);
  }

  #isDeniedAnywhere(at: string): boolean {
    return rulesFor(this.#denial, '').isDenied(join('any', basename(at)));
  }

  #note(at: string): void {
    const name = basename(at);
    if (!this.#isDeniedAnywhere(at)) {
      const top = findGitFolders(dirname(at))?.workTree ?? this.#request.workdir.root;
      excludeFromGit(this.#stage, `/${relative(top, at)}`);
    } else if (!this.deniedNames.has(name)) excludeFromGit(this.#stage, name);
    this.deniedNames.add(name);
  }
}

function mountsOf(request: SandboxRequest, workdirs: readonly string[]): Mount[] {
  const {
    workdir: { root },
    isReadOnly,
  } = request;
  const mounts = request.mounts ?? [writable(root), ...gitFolderOutside(root, workdirs)];
  return arrange(isReadOnly ? mounts.map(toReadOnly) : mounts);
}

function toReadOnly(mount: Mount): Mount {
  if (mount.type === 'write') return { ...mount, type: 'read' };
  return mount.type === 'overlay' ? { ...mount, work: undefined } : mount;
}
