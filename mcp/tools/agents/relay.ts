import type { Bridge } from '../../../contract/bridge.js';
import type { MethodInput, MethodName, MethodResult } from '../../../contract/methods.js';
import type { AgentWorkdir } from '../../../settings/settings.js';
import type { Hints, Tool, ToolReply } from '../../tool.js';

export interface AgentContext {
  readonly bridge: Bridge;
  readonly workdirs: readonly AgentWorkdir[];
}

export type AgentTool = (context: AgentContext) => Tool;

/** Calls the Bridge with no parameter that says nothing: an older one refuses keys it does not know. */
export async function relay<M extends MethodName>(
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

/** Reaches an agent, which can do whatever its user can. */
export const DRIVES: Hints = {
  readOnly: false,
  destructive: true,
  idempotent: false,
  openWorld: true,
};
