import { toBuffer, toByteString } from '../files/ignore/bytes.js';
import type { GitFolders } from '../files/ignore/git-folders.js';
import { Repository } from '../files/ignore/repository.js';
import { isWithin } from '../files/path.js';
import { spellPath } from '../linux/names.js';
import { type SafeGitOptions, withSafeGit } from './safe-git.js';

/**
 * The staged content of the files among `names`, and of those in the folders among them. Names are
 * relative to the work tree. Git is run only if one is tracked.
 */
export async function readStaged(
  folders: GitFolders,
  names: readonly string[],
  options: SafeGitOptions = {},
): Promise<Map<string, Buffer>> {
  const staged = new Map<string, Buffer>();
  const repository = new Repository(folders, process.env);
  const tracked = names
    .map(toByteString)
    .filter((name) => repository.tracks(name, false) || repository.tracks(name, true));
  if (tracked.length === 0) return staged;
  await withSafeGit(folders, options, async (git) => {
    const listed = (await git.run(['ls-files', '--stage', '-z'])).matchAll(STAGED_FILE);
    const files = Array.from(listed, ([, blob, name = '']) => ({ blob, name })).filter(({ name }) =>
      tracked.some((each) => isWithin(name, each)),
    );
    const input = files.map(({ blob }) => `${blob}\n`).join('');
    const output = await git.run(['cat-file', '--batch=%(objectsize)'], { input });
    let at = 0;
    for (const { name } of files) {
      const start = output.indexOf('\n', at) + 1;
      const header = output.slice(at, start - 1);
      at = start;
      if (header.endsWith(' missing')) continue;
      staged.set(spellPath(toBuffer(name)), toBuffer(output.slice(start, start + Number(header))));
      at += Number(header) + 1;
    }
  });
  return staged;
}

/** A record of `ls-files --stage -z` for a regular file with no conflict. */
const STAGED_FILE = /(?<=^|\0)100\d{3} (\w+) 0\t([^\0]+)/g;
