import { existsSync, readdirSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { toByteString } from '../../files/ignore/bytes.js';
import { gitFoldersAt } from '../../files/ignore/git-folders.js';
import { records } from '../../git/process.js';
import { runGit } from '../../git/safe-git.js';
import { readIfPresent } from '../snapshots/objects.js';
import { noteStart, tryGit } from './git-work.js';

/** What all work trees of a repository share, less its objects. */
const SHARED = ['config', 'refs', 'packed-refs', 'reftable', 'shallow', 'info', 'hooks'];

/** The keys and scripts of git-crypt and transcrypt, without which even `git status` fails. */
const OF_FILTERS = ['git-crypt', 'crypt'];

/** What belongs to one work tree, with any merge or rebase that is under way there. */
const OWN =
  /^(?:[A-Z_]*HEAD|MERGE_\w+|index|sharedindex\..*|config\.worktree|info|rebase-\w+|sequencer)$/;

/**
 * Gives the folder `to` a repository of its own that starts as the one in `from` is now. It borrows
 * that one's objects, which it only reads, so it is made at once. Unlike a `git worktree`, it shares
 * no ref, stash or config with the original. False if `from` holds no usable repository.
 */
export async function copyRepository(
  from: string,
  to: string,
  signal: AbortSignal,
): Promise<boolean> {
  const found = gitFoldersAt(from);
  if (!found) return false;
  const { gitDir: own, commonDir: shared } = found;
  const target = join(to, '.git');
  await mkdir(join(target, 'objects/info'), { recursive: true });
  await writeFile(join(target, 'objects/info/alternates'), `${join(shared, 'objects')}\n`);
  const ofWorkTree = readdirSync(own).filter((name) => OWN.test(name));
  for (const [folder, names] of [
    [shared, [...SHARED, ...OF_FILTERS]],
    [own, [...ofWorkTree, ...(own === shared ? [] : OF_FILTERS)]],
  ] as const) {
    for (const name of names.filter((each) => existsSync(join(folder, each)))) {
      signal.throwIfAborted();
      // Through a link, the copy would write to the original.
      const filter = (path: string): boolean => !path.endsWith('.lock') && existsSync(path);
      await cp(join(folder, name), join(target, name), {
        recursive: true,
        dereference: true,
        filter,
      });
    }
  }
  await mkdir(join(target, 'refs'), { recursive: true });

  // Either setting would point git away from the copy's files.
  for (const config of ['config', 'config.worktree'].map((name) => join(target, name))) {
    if (!/worktree\s*=|bare\s*=\s*true/i.test(readIfPresent(config)?.toString() ?? '')) continue;
    for (const key of ['core.worktree', 'core.bare']) {
      await runGit(['config', '--file', config, '--unset-all', key], { signal }).catch(() => '');
    }
  }
  await noteStart(to, signal);
  return true;
}

/** Keeps git from taking the tracked files outside `part`, which were not copied, for deleted. */
export async function skipAllBut(
  repository: string,
  part: string,
  signal: AbortSignal,
): Promise<void> {
  const names = records((await tryGit(repository, ['ls-files', '-z'], signal)) ?? '');
  const outside = names.filter((name) => !name.startsWith(`${toByteString(part)}/`));
  const input = outside.map((name) => `${name}\0`).join('');
  const skip = ['update-index', '-z', '--skip-worktree', '--stdin'];
  await tryGit(repository, skip, signal, { input, changesRepository: true });
}
