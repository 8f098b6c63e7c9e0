// Git runs what its config and hooks name, later and outside any sandbox. So no task may change them.

import { chmodSync, mkdirSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { readIfPresent, textOf, toByteString } from '../files/ignore/bytes.js';
import { settingsIn } from '../files/ignore/git-config.js';
import { gitFoldersAt, pointsBack } from '../files/ignore/git-folders.js';
import { removeTree } from '../files/remove-tree.js';
import { isInside } from '../leases/is-inside.js';
import { entriesOf, foldersAbove, isClosed, statusAt } from './look.js';

/** The git folder of a workdir that is a linked work tree or a submodule, which lies outside it. */
export function gitFolderOutside(root: string): string | undefined {
  const folders = gitFoldersAt(root);
  const isOutside = folders && !isInside(folders.commonDir, root);
  return isOutside && pointsBack(folders) ? folders.commonDir : undefined;
}

/** Paths as the sandbox has them. */
export interface GitGuards {
  /** They stay writable, and cannot be replaced. */
  readonly folders: string[];
  readonly readOnly: string[];
  /** Files that are there only to be covered, and are removed after the task. */
  readonly placeholders: string[];
  /** Names that no mount keeps free, and links. Each is put back after the task. */
  readonly restored: { readonly place: string; readonly link: string | undefined }[];
}

const STEERING = ['config', 'config.worktree', 'hooks', 'commondir', 'gitdir'];

/** `placeOf` gives the machine's own path for one of the sandbox, unless it has a link in it. */
export function guardGitFolder(
  at: string,
  placeOf: (path: string) => string | undefined,
  guards: GitGuards,
): void {
  const place = placeOf(at);
  if (place === undefined || !statusAt(place)?.isDirectory()) return;
  if (isClosed(place)) return void guards.readOnly.push(at);
  // An empty one is a mount point of an agent's own sandbox.
  if (entriesOf(place).length === 0) return;
  guards.folders.push(at);
  guards.placeholders.push(...makeMountPoints(place));
  for (const name of STEERING) {
    const status = statusAt(join(place, name));
    const link = status?.isSymbolicLink() ? readlinkSync(join(place, name)) : undefined;
    if (status) guards.readOnly.push(resolve(at, link ?? name));
    if (!status || link) guards.restored.push({ place: join(place, name), link });
  }
  guards.readOnly.push(...namedInConfig(at, place));
  for (const name of ['worktrees', 'modules']) guardAllIn(join(at, name), placeOf, guards);
}

/** A submodule's name may have slashes in it. */
function guardAllIn(
  at: string,
  placeOf: (path: string) => string | undefined,
  guards: GitGuards,
): void {
  const place = placeOf(at);
  if (place === undefined || !statusAt(place)?.isDirectory()) return;
  if (isClosed(place) || STEERING.some((name) => statusAt(join(place, name))?.isFile())) {
    return guardGitFolder(at, placeOf, guards);
  }
  guards.folders.push(at);
  for (const { name } of entriesOf(place)) guardAllIn(join(at, name), placeOf, guards);
}

/** Says that the config and the hooks are in the git folder itself, as they are without the file. */
const OWN_FOLDER = '.\n';

/**
 * Git takes its config and hooks from wherever a `commondir` file says, and an editor may run git
 * at any moment. Gives the placeholders, among them any that a killed Bridge left.
 */
function makeMountPoints(gitFolder: string): string[] {
  const make = (name: string, content: string): void => {
    if (!statusAt(join(gitFolder, name)))
      writeFileSync(join(gitFolder, name), content, { flag: 'wx' });
  };
  const pointer = join(gitFolder, 'commondir');
  const isOwnFolder = (): boolean => textOf(readIfPresent(toByteString(pointer))) === OWN_FOLDER;
  try {
    if (!statusAt(pointer) || isOwnFolder()) {
      if (!statusAt(join(gitFolder, 'hooks'))) mkdirSync(join(gitFolder, 'hooks'));
      make('config', '');
      // With such a file, git would take a reftable for two, and lock itself out.
      if (!statusAt(join(gitFolder, 'reftable'))) make('commondir', OWN_FOLDER);
    }
  } catch {
    // What a task then makes is taken back after it.
  }
  return isOwnFolder() ? [pointer] : [];
}

/** A folder of hooks, as husky names one, and included files. */
function namedInConfig(at: string, place: string): string[] {
  const config = textOf(readIfPresent(toByteString(join(place, 'config'))));
  return [...settingsIn(config)].flatMap(([key, path]) => {
    if (isAbsolute(path)) return [];
    if (/^include(?:if)?\b.*\.path$/i.test(key)) return [resolve(at, path)];
    if (key.toLowerCase() !== 'core.hookspath') return [];
    // Husky's own scripts in `_` run those beside it.
    return [resolve(dirname(at), path.replace(/\/_\/?$/, ''))];
  });
}

/** Says whether the task had changed any. */
export async function restoreGuards({ restored, placeholders }: GitGuards): Promise<boolean> {
  // The task may have closed a folder, to keep us from what it left there.
  for (const folder of restored.flatMap(({ place }) => foldersAbove(place).reverse())) {
    const status = statusAt(folder);
    if (!status?.isDirectory() || status.uid !== process.getuid?.()) continue;
    if (isClosed(folder)) chmodSync(folder, status.mode | 0o700);
  }
  const changed = restored.filter(({ place, link }) => {
    const status = statusAt(place);
    if (link !== undefined) return !status?.isSymbolicLink() || readlinkSync(place) !== link;
    return status !== undefined;
  });
  for (const { place, link } of changed) {
    chmodSync(dirname(place), (statusAt(dirname(place))?.mode ?? 0) | 0o700);
    await removeTree(place);
    if (link !== undefined) symlinkSync(link, place);
  }
  for (const place of placeholders) await removeTree(place);
  return changed.length > 0;
}
