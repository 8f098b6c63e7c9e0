import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, isAbsolute } from 'node:path';
import { isInside } from '../leases/is-inside.js';
import type { AgentWorkdir } from '../settings/settings.js';

/**
 * Takes the writable workdirs off this process's PATH, where `npx` or a virtualenv puts them. A
 * task could leave a `git` there, which we would start outside the sandbox. Agents and commands
 * keep the whole PATH, which the settings have already copied.
 */
export function keepWorkdirsOffPath(workdirs: readonly AgentWorkdir[]): void {
  const roots = workdirs.filter(({ readOnly }) => !readOnly).map(({ root }) => root);
  // The folders above count too, since a link in a workdir can be made to lead elsewhere.
  const isTrusted = (folder: string): boolean =>
    !roots.some((root) => isInside(realpathSync(folder), root)) &&
    (dirname(folder) === folder || isTrusted(dirname(folder)));
  const folders = (process.env.PATH ?? '/usr/bin:/bin')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && existsSync(folder) && isTrusted(folder));
  // An empty PATH would stand for the current folder.
  process.env.PATH = folders.join(delimiter) || '/dev/null';
}
