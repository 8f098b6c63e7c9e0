import { readFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { FilterRules } from '../contract/filters.js';
import { findGitFolders, pointsBack } from '../files/ignore/git-folders.js';
import { readStaged } from '../git/staged.js';
import { foldersAbove, isInside } from '../leases/is-inside.js';
import { empty, type Mount, readOnly, writable } from '../linux/bubblewrap.js';
import { toSystemPath } from '../linux/names.js';
import { hasNoLink } from '../linux/real-path.js';
import { mountAt, placesOf, sourcesOf } from './arrange.js';
import type { Denial, Indexes } from './indexes.js';
import { isClosed, statusAt } from './look.js';
import { type GitGuards, guardGitFolder } from './repositories.js';
import type { SandboxedFolder } from './sandbox.js';
import type { Stage } from './stage.js';
import type { TreeIndex } from './tree-index.js';

/** One folder of the machine that the sandbox shows at or below the workdir's path. */
export interface ShownTree {
  readonly mount: Mount;
  readonly source: string;
  readonly index: TreeIndex;
  release(): void;
}

/** An entry of such a folder: its path in the sandbox, and on the machine. */
export interface Shown {
  readonly at: string;
  readonly place: string;
  readonly mount: Mount;
}

/** `filters` are the submitting server's. */
export const denialOf = (workdir: SandboxedFolder, filters?: FilterRules): Denial => ({
  reservedPaths: workdir.reservedPaths,
  filters: [
    workdir.filters,
    ...(filters && !isDeepStrictEqual(filters, workdir.filters) ? [filters] : []),
  ],
  shared: [...workdir.sandbox.read, ...workdir.sandbox.write]
    .filter((path) => isInside(path, workdir.root))
    .map((path) => relative(workdir.root, path)),
});

/** `mounts` are arranged. */
export const indexTrees = (
  root: string,
  mounts: readonly Mount[],
  indexes: Indexes,
  denial: Denial,
): ShownTree[] =>
  mounts
    .filter(({ at }) => isInside(at, root) && !SKIPPED.test(relative(root, at)))
    .flatMap((mount) => sourcesOf(mount).map((source) => ({ mount, source })))
    .filter(({ source }) => statusAt(source)?.isDirectory())
    .map((tree) => ({
      ...tree,
      ...indexes.take(tree.source, relative(root, tree.mount.at), denial),
    }));

const SKIPPED = /(?:^|\/)(?:\.git|node_modules)(?:\/|$)/;

/** Those of an index's `paths` that no later mount covers. */
export const shownOf = (
  { mount, source }: ShownTree,
  paths: Iterable<string>,
  mounts: readonly Mount[],
): Shown[] =>
  Array.from(paths, (path) => ({
    at: join(mount.at, path),
    place: join(source, path),
    mount,
  })).filter(({ at }) => mountAt(mounts, at) === mount || mountAt(mounts, at)?.at === at);

/** The folders above `entries` that a task has closed, perhaps so that the next gets no mask in them. */
export function closedFoldersAbove(entries: readonly Shown[]): Shown[] {
  const folders = new Map<string, Shown>();
  for (const { at, place, mount } of entries.filter((entry) => !statusAt(entry.place))) {
    const up = foldersAbove(place).findLastIndex(isClosed);
    const [folder, from] = [foldersAbove(at)[up], foldersAbove(place)[up]];
    if (folder && from) folders.set(folder, { at: folder, place: from, mount });
  }
  return [...folders.values()];
}

export interface Masks {
  readonly mounts: Mount[];
  /** What is masked, but for the files that git holds as they are. */
  readonly secret: Shown[];
}

/**
 * Covers each denied entry. What git tracks shows its staged content, which git would give
 * away anyway, so that the work tree does not seem changed.
 */
export async function maskDenied(
  root: string,
  denied: readonly Shown[],
  stage: Stage,
  signal: AbortSignal,
): Promise<Masks> {
  const staged = await stagedContents(
    root,
    denied.map(({ at }) => at),
    signal,
  );
  const masks: Masks = { mounts: [], secret: [] };
  for (const entry of denied) {
    const { at, place } = entry;
    const [content, status] = [staged.get(at), statusAt(place)];
    const files = status?.isDirectory() ? stagedIn(entry, staged) : [];
    if (content && status?.isFile()) masks.mounts.push(stage.show(at, content, modeOf(place)));
    else if (files.length > 0) masks.mounts.push(stage.showFolder(at, files));
    else masks.mounts.push(...stage.hide(at, place));
    if (!content || !status?.isFile() || !hasContent(place, content)) masks.secret.push(entry);
  }
  return masks;
}

const stagedIn = ({ at, place }: Shown, staged: ReadonlyMap<string, Buffer>) =>
  [...staged]
    .filter(([path]) => path !== at && isInside(path, at))
    .map(([path, content]) => [relative(at, path), content] as const)
    .map(([path, content]) => [path, content, modeOf(join(place, path))] as const);

const modeOf = (place: string): number => (statusAt(place)?.mode ?? 0o644) & 0o777;

const hasContent = (place: string, content: Buffer): boolean =>
  statusAt(place)?.size === content.length && readFileSync(toSystemPath(place)).equals(content);

/** By the path in the sandbox, from the workdir's own repositories. A copy starts with their index. */
export async function stagedContents(
  root: string,
  denied: readonly string[],
  signal?: AbortSignal,
): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  const left = new Set(denied);
  for (const at of left) {
    const folders = findGitFolders(dirname(at));
    if (!folders || !isInside(folders.workTree, root) || !pointsBack(folders)) continue;
    const { workTree } = folders;
    const paths = [...left].filter((each) => findGitFolders(dirname(each))?.workTree === workTree);
    for (const path of paths) left.delete(path);
    const names = paths.map((path) => relative(workTree, path));
    // Where git cannot say, the files stay hidden.
    const staged = await readStaged(folders, names, { signal }).catch(() => []);
    for (const [name, content] of staged) contents.set(join(workTree, name), content);
  }
  return contents;
}

const PINS_AT = '/run/serverfs-pins';

/**
 * Keeps the folders above denied entries from being renamed, which could take a file out of the deny
 * list. The kernel refuses to rename what has a mount on it anywhere, so those mounts go on a second
 * view of the tree, which is then covered. On the first, they would stop `git mv` between folders.
 */
export function pinFolders(secret: readonly Shown[]): Mount[] {
  return [...new Set(secret.map(({ mount }) => mount))].flatMap((mount) => {
    const folders = secret
      .filter((entry) => entry.mount === mount)
      .flatMap(({ at }) => foldersAbove(at))
      .filter((folder) => folder !== mount.at && isInside(folder, mount.at));
    if (mount.type !== 'write' || folders.length === 0) return [];
    const deepestFirst = [...new Set(folders)].sort((a, b) => b.length - a.length);
    return [
      readOnly(PINS_AT, mount.from),
      ...deepestFirst.map((folder) => empty(join(PINS_AT, relative(mount.at, folder)))),
      empty(PINS_AT),
    ];
  });
}

interface Unguarded {
  /** Masks cover these. */
  readonly denied: readonly Shown[];
  readonly workdir: SandboxedFolder;
}

/** Makes git's and the agents' settings read-only, and what the owner shares only to be read. */
export function guardSettings(
  settings: readonly Shown[],
  mounts: readonly Mount[],
  { denied, workdir: { root, sandbox } }: Unguarded,
  guards: GitGuards,
): Mount[] {
  /** A task may have made any name a link, and a mount would then show what that leads to. */
  function placeOf(at: string): string | undefined {
    if (mountAt(mounts, at)?.type === 'read') return undefined;
    if (denied.some((entry) => isInside(at, entry.at))) return undefined;
    const place = placesOf(mounts, at).find((each) => statusAt(each));
    return place !== undefined && hasNoLink(place) ? place : undefined;
  }
  for (const { at, place } of settings) {
    const isGitFolder = basename(at) === '.git' && statusAt(place)?.isDirectory();
    if (isGitFolder) guardGitFolder(at, placeOf, guards);
    else guards.readOnly.push(at);
  }
  for (const { at } of mounts) if (!isInside(at, root)) guardGitFolder(at, placeOf, guards);
  const bind = (paths: readonly string[], as: typeof readOnly): Mount[] =>
    paths.flatMap((at) => {
      const place = placeOf(at);
      return place === undefined ? [] : [as(at, place)];
    });
  // A second mount of an overlay's folder would write to its lower layer.
  const folders = guards.folders.filter((at) => mountAt(mounts, at)?.type === 'write');
  const closed = guards.readOnly.filter((at) => !sandbox.write.some((open) => isInside(at, open)));
  const sharedToRead = sandbox.read.filter((path) => isInside(path, root));
  return [...bind(folders, writable), ...bind([...closed, ...sharedToRead], readOnly)];
}
