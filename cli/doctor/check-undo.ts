import { readOwner } from '../../bridge/ownership.js';
import { surveyFolder } from '../../bridge/snapshots/capture/survey.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { type Finding, ok, warn } from './finding.js';
import type { Agents, RemoteAgents } from './read-setup.js';

/** Says, before any task does, how much undo would cover in each workdir that a task can change. */
export async function checkUndo(
  agents: Agents,
  workdirs: readonly AgentWorkdir[],
): Promise<Finding[]> {
  if (agents.kind !== 'remote') {
    const { features, stateDir } = agents.settings;
    return features.has('snapshots') ? survey(workdirs, stateDir) : [];
  }
  if (!agents.offersUndo) return [];
  const obstacle = findObstacle(agents);
  return obstacle ? [obstacle] : survey(workdirs, agents.stateDir);
}

/** The record in a Bridge's state folder says which socket it serves, and if it keeps snapshots. */
function findObstacle({ stateDir, socketPath }: RemoteAgents): Finding | undefined {
  const owner = readOwner(stateDir);
  if (owner?.socketPath !== socketPath) {
    return warn(
      'undo',
      `not checked, as ${stateDir} holds no readable record of the Bridge at ${socketPath}.`,
      "Pass the Bridge's --state-dir, or run the doctor with the Bridge's own settings.",
    );
  }
  if (owner.extras) return undefined;
  return warn('undo', 'the Bridge keeps no snapshots.', 'Restart it with --extras.');
}

async function survey(workdirs: readonly AgentWorkdir[], stateDir: string): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const workdir of workdirs.filter(canTasksWrite)) {
    const check = `undo in ${workdir.alias}`;
    const { coverage, reason } = await surveyFolder(workdir, stateDir);
    findings.push(
      reason === undefined
        ? ok(check, coverage)
        : warn(check, reason, 'Keep a backup of what it leaves out, or serve a smaller folder.'),
    );
  }
  return findings;
}

const canTasksWrite = ({ agentMode, commands }: AgentWorkdir): boolean =>
  agentMode === 'workspace-write' || commands.size > 0;
