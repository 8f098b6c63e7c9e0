import { type CommandRun, startCommand } from '../../bridge/commands/command-session.js';
import { createId } from '../../bridge/tasks/ids.js';
import { createJournal } from '../../bridge/tasks/journal.js';
import { deadlineFromNow, describeNewTask } from '../../bridge/tasks/new-task.js';
import { placeInCopyOf } from '../../bridge/tasks/place-task.js';
import { placeIn } from '../../bridge/tasks/resolve-task.js';
import { purgeOldTasks } from '../../bridge/tasks/retention.js';
import { findReplay, toSubmission } from '../../bridge/tasks/submission.js';
import { COMMAND_RUNTIME } from '../../contract/commands.js';
import { findCommand, findWorkdir } from '../../contract/policy.js';
import type { Words } from '../../contract/settings/command-line.js';
import type { TaskView } from '../../contract/tasks.js';
import { workspaceOf } from '../../leases/workspace.js';
import type { AcceptedTask } from '../accepted-task.js';
import type { Handler, Root } from '../root.js';
import { startTask } from '../start-task.js';
import { getTask } from './reading.js';

/** A command is a task like any other, whose runtime is the one program that the owner named. */
export const runCommand: Handler<'command.run'> = async (root, params, signal) => {
  const workdir = findWorkdir(root.settings.workdirs, params.workdir);
  return runProgram(root, params, findCommand(workdir, params.name, params.args).words, signal);
};

/** `words` never come from a chat. */
export async function runProgram(
  root: Root,
  params: Parameters<typeof runCommand>[1],
  words: Words,
  signal?: AbortSignal,
): Promise<TaskView> {
  const { settings, store, results } = root;
  const { name, args, task_id, wait_seconds } = params;
  const earlier = task_id === undefined ? undefined : store.tasks.get(task_id);
  const workdir = findWorkdir(settings.workdirs, params.workdir);
  await root.sandboxes.assertReady(workdir, {
    ...params,
    commandName: name,
    isInCopy: earlier !== undefined,
  });
  const submission = toSubmission({
    runtime: COMMAND_RUNTIME,
    workdir: workdir.alias,
    path: params.path ?? earlier?.relative_cwd ?? '',
    profile: 'workspace-write',
    prompt: [name, ...args].join(' '),
    filters: params.filters,
    idempotency_key: params.idempotency_key,
    wait_seconds,
    run: { args, task_id },
  });
  purgeOldTasks(root);
  const twin = findReplay(store, settings.workdirs, submission);
  if (twin) return getTask(root, { task_id: twin.task_id, wait_seconds }, signal);
  const workspace = workspaceOf(settings, workdir);
  const place = earlier
    ? placeInCopyOf(root, earlier, workspace, submission)
    : placeIn(workspace, submission.path);

  const id = createId('agt');
  const run: CommandRun = {
    taskId: id,
    name,
    words: [...words, ...args],
    env: settings.agentEnv,
    mask: (text) => place.mask.prose(text),
    maxOutputBytes: settings.limits.max_spooled_result_bytes,
    results,
    onExit: (exit_code) => createJournal(root, id).progress({ exit_code }),
  };
  const row = describeNewTask(settings, {
    id,
    submission,
    workspace,
    isolated: earlier !== undefined,
    runtime: { version: null, in_flight_recovery: 'none' },
    deadline_at: deadlineFromNow(settings),
    copy_id: place.copy?.copy_id ?? null,
  });
  const startSession: AcceptedTask['startSession'] = ({ cwd }, host) =>
    startCommand(run, cwd, host);
  const task = { ...place, row, submission, startSession, command: { name, words } };
  startTask(root, task, () => store.tasks.insert(row));
  return getTask(root, { task_id: id, wait_seconds }, signal);
}
