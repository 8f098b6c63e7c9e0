import type { Bridge } from '../../../contract/bridge.js';
import type { Log } from '../../../contract/log.js';
import type { ServerSettings } from '../../../settings/settings.js';
import type { Tool } from '../../tool.js';
import { withTaskId } from '../in-copy.js';
import { checkoutGitTool } from './checkout.js';
import { commitChangesTool } from './commit.js';
import { inspectGitTool } from './inspect.js';
import { pushBranchTool } from './push.js';

/** The git tools that `settings` call for. */
export const createGitTools = (settings: ServerSettings, log: Log, bridge?: Bridge): Tool[] => [
  withTaskId(inspectGitTool, settings, bridge),
  ...(settings.toolGroups.has('gitCommit')
    ? [commitChangesTool(settings, bridge), checkoutGitTool(settings, log)]
    : []),
  ...(settings.toolGroups.has('gitPush') ? [pushBranchTool(settings)] : []),
];
