import { type Tool, type ToolContext } from '../../tool.js';
import { withTaskId } from '../in-copy.js';
import { checkoutGitTool } from './checkout.js';
import { commitChangesTool } from './commit.js';
import { inspectGitTool } from './inspect.js';
import { pushBranchTool } from './push.js';

/** The git tools that the settings call for. */
export async function createGitTools(context: ToolContext): Promise<Tool[]> {
  const tools = [withTaskId(inspectGitTool, context)];
  if (context.toolGroups.has('gitCommit')) {
    tools.push(commitChangesTool(context), checkoutGitTool(context));
  }
  if (context.toolGroups.has('gitPush')) {
    // No tool exists yet by which a chat could add a remote.
    const { noteDestinations } = await import('../../../git/destinations.js');
    for (const workdir of context.workdirs.filter(({ readOnly }) => !readOnly)) {
      await noteDestinations(context.stateDir, workdir);
    }
    tools.push(pushBranchTool(context));
  }
  return tools;
}
