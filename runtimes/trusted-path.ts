import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, isAbsolute } from 'node:path';

/**
 * A PATH without the writable workdirs, where `npx` or a virtualenv puts them. A task could leave
 * a `git` or a `codex` there, which we would start outside the sandbox.
 */
export function trustedPath(
  path: string | undefined,
  workdirs: readonly { readonly root: string; readonly readOnly: boolean }[],
): string {
  const roots = workdirs.filter(({ readOnly }) => !readOnly).map(({ root }) => root);
  // The folders above count too, since a link in a workdir can be made to lead elsewhere.
  const isTrusted = (folder: string): boolean =>
    !roots.some((root) => `${realpathSync(folder)}/`.startsWith(root.replace(/\/?$/, '/'))) &&
    (dirname(folder) === folder || isTrusted(dirname(folder)));
  const folders = (path ?? '/usr/bin:/bin')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && existsSync(folder) && isTrusted(folder));
  // An empty PATH would stand for the current folder.
  return folders.join(delimiter) || '/dev/null';
}
