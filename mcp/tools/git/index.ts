import type { ServerSettings } from '../../../settings/settings.js';
import type { Tool } from '../../tool.js';
import { commitChangesTool } from './commit.js';
import { inspectGitTool } from './inspect.js';

/** The git tools that `settings` call for. */
export const createGitTools = (settings: ServerSettings): Tool[] => [
  inspectGitTool(settings),
  ...(settings.toolGroups.has('gitCommit') ? [commitChangesTool(settings)] : []),
];
