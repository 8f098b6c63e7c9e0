import type { Bridge } from '../../../contract/bridge.js';
import type { MethodInput, MethodName, MethodResult } from '../../../contract/methods.js';
import type { AgentWorkdir, ServerSettings } from '../../../settings/settings.js';
import type { Hints, Tool, ToolReply } from '../../tool.js';

export interface AgentContext {
  readonly bridge: Bridge;
  readonly workdirs: readonly AgentWorkdir[];
  readonly toolGroups: ServerSettings['toolGroups'];
}

export type AgentTool = (context: AgentContext) => Tool;

/** Calls the Bridge without the empty parameters, since an older Bridge refuses keys it does not know. */
export async function callBridge<M extends MethodName>(
  bridge: Bridge,
  method: M,
  params: MethodInput<M>,
  signal: AbortSignal,
): Promise<ToolReply<MethodResult<M>>> {
  const meaningful = Object.entries(params).filter(
    ([name, value]) => value != null && !(name === 'wait_seconds' && value === 0),
  );
  const sent = Object.fromEntries(meaningful) as MethodInput<M>;
  return { result: await bridge.call(method, sent, signal) };
}

/** The hints of a tool that drives an agent, which can do whatever its user can. */
export const RUNS_AGENT: Hints = {
  readOnly: false,
  destructive: true,
  idempotent: false,
  openWorld: true,
};
