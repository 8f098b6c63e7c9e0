import { toBuffer, toByteString } from '../files/ignore/bytes.js';
import type { GitFolders } from '../files/ignore/git-folders.js';
import { Repository } from '../files/ignore/repository.js';
import { type SafeGitOptions, withSafeGit } from './safe-git.js';

/** Those of `names` that the index lists. Names are relative to the work tree. No program is run. */
export function trackedAmong(folders: GitFolders, names: readonly string[]): string[] {
  if (names.length === 0) return [];
  const repository = new Repository(folders, process.env);
  return names.filter((name) => repository.tracks(toByteString(name), false));
}

/** The staged content of those of `names` that have any. Git is run only if one is tracked. */
export async function readStaged(
  folders: GitFolders,
  names: readonly string[],
  options: SafeGitOptions = {},
): Promise<Map<string, Buffer>> {
  const staged = new Map<string, Buffer>();
  const tracked = trackedAmong(folders, names);
  if (tracked.length === 0) return staged;
  await withSafeGit(folders, options, async (git) => {
    const listed = (await git.run(['ls-files', '--stage', '-z'])).matchAll(STAGED_FILE);
    const blobs = new Map(Array.from(listed, ([, blob, name]) => [name, blob]));
    const files = tracked.filter((name) => blobs.has(toByteString(name)));
    const input = files.map((name) => `${blobs.get(toByteString(name))}\n`).join('');
    const output = await git.run(['cat-file', '--batch=%(objectsize)'], { input });
    let at = 0;
    for (const name of files) {
      const start = output.indexOf('\n', at) + 1;
      const header = output.slice(at, start - 1);
      at = start;
      if (header.endsWith(' missing')) continue;
      staged.set(name, toBuffer(output.slice(start, start + Number(header))));
      at += Number(header) + 1;
    }
  });
  return staged;
}

/** A record of `ls-files --stage -z` for a regular file with no conflict. */
const STAGED_FILE = /(?<=^|\0)100\d{3} (\w+) 0\t([^\0]+)/g;
