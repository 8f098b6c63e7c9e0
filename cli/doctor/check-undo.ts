import { surveyFolder } from '../../history/capture/survey.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { type Finding, ok, warn } from './finding.js';
import type { Agents } from './read-setup.js';

/** Says, before any task does, how much undo would cover in each workdir that a task can change. */
export async function checkUndo(
  agents: Agents,
  workdirs: readonly AgentWorkdir[],
): Promise<Finding[]> {
  const { stateDir } = agents.kind === 'remote' ? agents : agents.settings;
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
