import type { Bridge } from '../../../contract/bridge.js';
import { MAX_WAIT_SECONDS } from '../../../contract/limits.js';
import type { Caller } from '../../../contract/oauth.js';
import { waysToRunCode } from '../../../contract/policy.js';
import { isTerminal, type TaskView } from '../../../contract/tasks.js';
import type { RunHooks } from '../../../git/hooks.js';
import type { Workdir } from '../../../settings/settings.js';
import { mayUse } from '../../scopes.js';

/** Hooks are code that the workdir holds, so they run only for a caller who may run code there. */
export function hookRunner(
  bridge: Bridge | undefined,
  workdir: Workdir,
  caller: Caller | undefined,
  signal: AbortSignal,
): RunHooks | undefined {
  const scopes = waysToRunCode(workdir);
  if (!bridge || scopes.length === 0 || (caller && !mayUse(caller, { scopes }))) return undefined;
  const policy = {
    workdir: workdir.alias,
    filters: workdir.filters,
    needs_sandbox: workdir.sandbox.isOn,
  };

  return async (path, call) => {
    const { task_id } = await bridge.call('git.hooks', { ...policy, path, call });
    const waiting = { task_id, wait_seconds: MAX_WAIT_SECONDS };
    let task: TaskView;
    try {
      do {
        task = await bridge.call('task.get', waiting, signal);
        signal.throwIfAborted();
      } while (!isTerminal(task.status));
    } catch (error) {
      // Nobody is left to hear what the hooks decide.
      await bridge.call('task.cancel', { task_id });
      await bridge.call('task.get', waiting);
      throw error;
    }
    if (task.status === 'succeeded') return undefined;
    const warnings = task.warnings?.map(({ message }) => message) ?? [];
    return [task.output?.trimEnd(), task.error_message, ...warnings].filter(Boolean).join('\n');
  };
}
