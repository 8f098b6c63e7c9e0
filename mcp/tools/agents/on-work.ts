import { ServerFsError } from '../../../contract/errors.js';
import type { FilterRules } from '../../../contract/filters.js';
import type { MethodInput, MethodName, MethodResult } from '../../../contract/methods.js';
import { findWorkdir } from '../../../contract/policy.js';
import type { AgentContext } from './agent-tool.js';

/** A diff reads files and an undo writes them, so both obey this server's rules for that workdir. */
export async function filtersFor(
  { bridge, workdirs }: AgentContext,
  method: MethodName,
  task_id: string,
  signal: AbortSignal,
): Promise<FilterRules> {
  const task = await bridge.call('task.get', { task_id }, signal);
  const { alias, readOnly, filters } = findWorkdir(workdirs, task.workdir_alias);
  if (readOnly && (method === 'task.apply' || method === 'task.undo')) {
    const message = `${alias} is read-only, so no task can be undone or applied there.`;
    throw new ServerFsError('WORKDIR_READ_ONLY', message);
  }
  return filters;
}

export async function callOnWork<M extends `task.${'diff' | 'undo' | 'apply' | 'discard'}`>(
  context: AgentContext,
  method: M,
  args: MethodInput<M> & { task_id: string },
  signal: AbortSignal,
): Promise<{ result: MethodResult<M> }> {
  const filters = await filtersFor(context, method, args.task_id, signal);
  return { result: await context.bridge.call(method, { ...args, filters }, signal) };
}
