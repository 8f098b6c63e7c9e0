import type { Bridge } from '../../../contract/bridge.js';
import type { ServerSettings } from '../../../settings/settings.js';
import type { Tool } from '../../tool.js';
import { withTaskId } from '../in-copy.js';
import { commitChangesTool } from './commit.js';
import { inspectGitTool } from './inspect.js';

/** The git tools that `settings` call for. */
export const createGitTools = (settings: ServerSettings, bridge?: Bridge): Tool[] => [
  withTaskId(inspectGitTool, settings, bridge),
  ...(settings.toolGroups.has('gitCommit') ? [commitChangesTool(settings)] : []),
];
