import type { CommandHost } from '../bridge/commands/command-session.js';
import { assertOptions } from '../bridge/tasks/assert-options.js';
import { placeTask } from '../bridge/tasks/place-task.js';
import { allowedWorkdir, sessionToContinue, type TaskPlace } from '../bridge/tasks/resolve-task.js';
import type { Submission } from '../bridge/tasks/submission.js';
import type { Lease } from '../leases/workspace.js';
import type { NewTask } from '../persistence/task-row.js';
import type { Runtime, Session, SessionTask } from '../runtimes/runtime.js';
import type { AgentWorkdir } from '../settings/settings.js';
import { assertProfile, findRuntime } from './handlers/runtimes.js';
import type { Root } from './root.js';

export interface AcceptedTask extends TaskPlace {
  readonly row: Pick<NewTask, 'task_id' | 'runtime' | 'relative_cwd' | 'copy_id' | 'deadline_at'>;
  readonly submission: Submission;
  /** Starts its agent, or its named command. */
  startSession(task: SessionTask, host: CommandHost): Session;
  /** For a named command: its line, without the words that the chat added. */
  readonly command?: { readonly name: string; readonly words: readonly string[] };
  readonly resumeSessionId?: string | undefined;
  /** A review has none, unless it is in a private copy. */
  readonly lease: Lease | undefined;
}

/** Checks an agent's task against the settings as they are now. */
export function checkSubmission(
  root: Root,
  submission: Submission,
): { workdir: AgentWorkdir; runtime: Runtime } {
  const workdir = allowedWorkdir(root.settings, submission);
  const runtime = findRuntime(root, submission.runtime);
  assertProfile(runtime, submission.profile, workdir);
  assertOptions(root.settings, workdir, submission);
  return { workdir, runtime };
}

/** As `checkSubmission`, and finds the task's folder and session, which earlier tasks may make. */
export function prepareTask(
  root: Root,
  id: string,
  submission: Submission,
): Omit<AcceptedTask, 'row' | 'lease'> {
  const { workdir, runtime } = checkSubmission(root, submission);
  const place = placeTask(root, { id, workdir, submission });
  const earlier = submission.continue_from_task_id;
  const resumeSessionId = earlier
    ? sessionToContinue(root.store.tasks.get(earlier), submission, place.workspace)
    : undefined;
  const startSession: Runtime['startSession'] = (task, host) => runtime.startSession(task, host);
  return { ...place, submission, startSession, resumeSessionId };
}
