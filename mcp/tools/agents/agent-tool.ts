import type { Bridge } from '../../../contract/bridge.js';
import type { Hints, Tool, ToolContext } from '../../tool.js';

export interface AgentContext extends ToolContext {
  readonly bridge: Bridge;
}

export type AgentTool = (context: AgentContext) => Tool;

/** The hints of a tool that drives an agent, which can do whatever its user can. */
export const RUNS_AGENT: Hints = {
  readOnly: false,
  destructive: true,
  idempotent: false,
  openWorld: true,
};
