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
export async function createGitTools(
  settings: ServerSettings,
  log: Log,
  bridge?: Bridge,
): Promise<Tool[]> {
  const tools = [withTaskId(inspectGitTool, settings, bridge)];
  if (settings.toolGroups.has('gitCommit')) {
    tools.push(commitChangesTool(settings, bridge), checkoutGitTool(settings, log));
  }
  if (settings.toolGroups.has('gitPush')) {
    // No tool exists yet by which a chat could add a remote.
    const { noteDestinations } = await import('../../../git/destinations.js');
    for (const workdir of settings.workdirs.filter(({ readOnly }) => !readOnly)) {
      await noteDestinations(settings.stateDir, workdir);
    }
    tools.push(pushBranchTool(settings, bridge));
  }
  return tools;
}
