import { assertOptions } from '../bridge/tasks/assert-options.js';
import { placeTask } from '../bridge/tasks/place-task.js';
import { allowedWorkdir, sessionToContinue } from '../bridge/tasks/resolve-task.js';
import type { Submission } from '../bridge/tasks/submission.js';
import { findRuntime } from './handlers/runtimes.js';
import type { Root } from './root.js';
import type { AcceptedTask } from './task-job.js';

/** Checks an agent's task against the settings as they are now, and finds its folder and session. */
export function prepareTask(
  root: Root,
  id: string,
  submission: Submission,
): Omit<AcceptedTask, 'row' | 'lease'> {
  const { continueFrom } = submission;
  const workdir = allowedWorkdir(root.settings, submission);
  const resolved = placeTask(root, { id, workdir, submission });
  const runtime = findRuntime(root, submission.runtime);
  assertOptions(root.settings, workdir, submission);
  const resumeSessionId =
    continueFrom === null
      ? undefined
      : sessionToContinue(root.store.tasks.get(continueFrom), submission, resolved.workspace);
  return { ...resolved, submission, runtime, resumeSessionId };
}
