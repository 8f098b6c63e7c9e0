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

export async function callBridge<M extends MethodName>(
  bridge: Bridge,
  method: M,
  params: MethodInput<M>,
  signal: AbortSignal,
): Promise<ToolReply<MethodResult<M>>> {
  return { result: await bridge.call(method, params, signal) };
}

/** The hints of a tool that drives an agent, which can do whatever its user can. */
export const RUNS_AGENT: Hints = {
  readOnly: false,
  destructive: true,
  idempotent: false,
  openWorld: true,
};
