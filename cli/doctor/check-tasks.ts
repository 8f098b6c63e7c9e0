// What a task will meet: its workdir's lease, its undo, and the room for copies. None needs a Bridge.
import { inMib } from '../../contract/limits.js';
import { sizeOnDisk } from '../../copies/disk-use.js';
import { surveyFolder } from '../../history/capture/survey.js';
import { inspectLease } from '../../leases/blocked.js';
import { copiesDir } from '../../leases/copy-workspace.js';
import type { AgentWorkdir, BridgeSettings, Folder } from '../../settings/settings.js';
import { commandLine } from '../find-settings.js';
import { type Finding, fail, ok, warn } from './finding.js';
import type { Agents } from './read-setup.js';

export const checkLocks = ({ stateDir, workdirs }: BridgeSettings): Finding[] =>
  workdirs.filter(({ readOnly }) => !readOnly).map((workdir) => checkLock(stateDir, workdir));

function checkLock(stateDir: string, workdir: Folder): Finding {
  const { alias, root } = workdir;
  const check = `lock ${alias}`;
  const state = inspectLease(stateDir, workdir);
  if (state === 'not lockable') {
    return fail(
      check,
      `${root} cannot be locked, so no task can write there.`,
      'Let this user list the folder, and keep it on a file system that has locks.',
    );
  }
  if (state === 'blocked') {
    return fail(
      check,
      `${alias} is blocked: nothing proves that its last agent has stopped.`,
      `Run \`${commandLine('recover', alias)}\`.`,
    );
  }
  return ok(check, state === 'held' ? 'held by a running task' : 'not blocked');
}

/** Says, before any task does, how much undo would cover in each workdir that a task can change. */
export async function checkUndo({ stateDir, workdirs }: BridgeSettings): Promise<Finding[]> {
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

/** Reports the disk use of private copies, if there have been any. */
export async function checkCopies({ kind, settings }: Agents): Promise<Finding[]> {
  const { stateDir, maxCopiesBytes } = settings;
  const size = await sizeOnDisk(copiesDir(stateDir));
  if (size === undefined) return [];
  // The limit of a Bridge that runs apart is in its own settings.
  if (kind === 'remote') return [ok('private copies', inMib(size))];
  const use = `${inMib(size)} of ${inMib(maxCopiesBytes)}`;
  if (size < maxCopiesBytes) return [ok('private copies', use)];
  const advice = `Free some with \`${commandLine('tasks', 'discard', 'ID')}\`, or raise SERVERFS_AGENT_MAX_COPIES_BYTES.`;
  return [warn('private copies', `${use}, so no more can be made.`, advice)];
}
