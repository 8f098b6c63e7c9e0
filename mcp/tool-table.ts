import type { Bridge } from '../contract/bridge.js';
import type { Log } from '../contract/log.js';
import type { ServerSettings } from '../settings/settings.js';
import type { Tool } from './tool.js';
import { createFileTools } from './tools/files/index.js';

/** Every tool that these settings call for, in the order of `tools/list`. */
export async function createToolTable(
  settings: ServerSettings,
  bridge: Bridge | undefined,
  log: Log,
): Promise<Tool[]> {
  const fileTools = createFileTools(settings, log);
  if (!bridge) return fileTools;
  const { createAgentTools } = await import('./tools/agents/index.js');
  return [...fileTools, ...createAgentTools(settings, bridge)];
}
