import { join } from 'node:path';
import { readIfPresent, textOf, toByteString } from '../../files/ignore/bytes.js';
import type { GitFolders } from '../../files/ignore/git-folders.js';
import { toText } from '../../git/process.js';
import { withSafeGit } from '../../git/safe-git.js';
import type { MergeRules } from './merge-in-git.js';

/** These name no program. A driver that `merge.default` names is not defined, so git merges as text. */
const ON_MERGING =
  /^(?:merge\.(?:default|directoryrenames|renames|renamelimit)|diff\.rename(?:s|limit)|core\.(?:autocrlf|eol))$/;

/** `top` is the work tree of `repository`, or the workdir's root if there is none. */
export async function readRules(
  top: string,
  repository: GitFolders | undefined,
  signal: AbortSignal,
): Promise<MergeRules> {
  const read = (path: string): Buffer | undefined =>
    readIfPresent(toByteString(path), { followLink: false });
  const config = repository
    ? await withSafeGit(repository, { signal, lenders: 'any' }, async ({ config }) => [
        ...config.user,
        ...config.repository,
      ])
    : [];
  return {
    settings: config
      .filter(([key]) => ON_MERGING.test(key))
      .flatMap(([key, value]) => ['-c', `${key}=${toText(value)}`]),
    attributesIn: (folder) => read(join(top, folder, '.gitattributes')),
    ownAttributes: repository ? textOf(read(join(repository.commonDir, 'info/attributes'))) : '',
  };
}
