import { ServerFsError } from '../../contract/errors.js';
import { findWorkdir, waysToRunCode } from '../../contract/policy.js';
import { checkPath } from '../../files/check-path.js';
import { canRunHooks, scriptFor } from '../../git/hooks.js';
import { findRepository } from '../../git/repository.js';
import { readConfig } from '../../git/safe-git.js';
import type { Handler } from '../root.js';
import { runProgram } from './run-command.js';

/** A repository's hooks run as a command does. The caller names no program: the repository does. */
export const runHooks: Handler<'git.hooks'> = async (root, params, signal) => {
  const workdir = findWorkdir(root.settings.workdirs, params.workdir);
  const repository = findRepository(workdir, checkPath(workdir, params.path));
  if (waysToRunCode(workdir).length === 0 || !canRunHooks(repository)) {
    throw new ServerFsError('GIT_HOOK_REQUIRED', `the Bridge runs no hooks in ${workdir.alias}.`);
  }
  const { folders } = repository;
  const { script, lent } = scriptFor(folders, await readConfig(folders, signal), params.call);
  // No named command has a space in its name, so this one is never exempt from the sandbox.
  const run = { ...params, name: 'git hooks', args: [], path: repository.root, wait_seconds: 0 };
  // The sandbox is lent the programs that the words name.
  return runProgram(root, run, ['sh', '-c', script, 'sh', ...lent], signal);
};
