import type { Bridge } from '../contract/bridge.js';
import type { Log } from '../contract/log.js';
import type { ServerSettings } from '../settings/settings.js';
import { withFileScope, withScope } from './scopes.js';
import type { ScopedTool } from './tool.js';
import { createFileTools } from './tools/files/index.js';

/** Every tool that these settings call for, in the order of `tools/list`. */
export async function createToolTable(
  settings: ServerSettings,
  bridge: Bridge | undefined,
  log: Log,
  ownerKey: () => string | undefined = () => undefined,
): Promise<ScopedTool[]> {
  const context = { ...settings, log, bridge };
  const fileTools = createFileTools(context).map(withFileScope);
  if (settings.toolGroups.has('git')) {
    const { createGitTools } = await import('./tools/git/index.js');
    fileTools.push(...(await createGitTools(context)).map(withFileScope));
  }
  if (!bridge) return fileTools;
  const { createAgentTools } = await import('./tools/agents/index.js');
  // Without agents, the only tasks to list, compare or undo are those of named commands.
  const scope = settings.toolGroups.has('agents') ? 'agents' : 'commands';
  const taskTools = createAgentTools({ ...context, bridge });
  if (settings.toolGroups.has('cards')) {
    const { createCardTools } = await import('./cards/tools.js');
    taskTools.push(...createCardTools({ ...context, bridge }, ownerKey));
  }
  return [...fileTools, ...taskTools.map((tool) => withScope(tool, scope))];
}
