import { ServerFsError } from '../../contract/errors.js';
import { DEFAULT_ROUNDS } from '../../contract/limits.js';
import type { MethodParams } from '../../contract/methods.js';
import { ranIn } from '../../leases/workspace.js';
import type { Store } from '../../persistence/store.js';
import type { TaskRow } from '../../persistence/task-row.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { normaliseTaskPath } from './resolve-task.js';
import { canonicalJson, sha256 } from './text.js';

/** What a caller asked for, in the one form that is hashed and stored. */
export type Submission = MethodParams<'task.submit'> & {
  /** What tells two runs of a named command apart, beyond the words of its line. */
  readonly run?: object;
};

export const toSubmission = (params: Submission): Submission => ({
  ...params,
  path: normaliseTaskPath(params.path),
  ...(params.check && {
    check: params.check.toLowerCase(),
    max_rounds: params.max_rounds ?? DEFAULT_ROUNDS,
  }),
});

/** The tasks whose ending it may have to wait for. */
export function earlierTasksOf(submission: Submission): string[] {
  const { after_task_id, continue_from_task_id, in_copy_of } = submission;
  return [...new Set([after_task_id, continue_from_task_id, in_copy_of].flatMap((id) => id ?? []))];
}

/** The task that an earlier try with this key started. Throws if the key was used for another. */
export function findReplay(
  store: Store,
  workdirs: readonly AgentWorkdir[],
  submission: Submission,
): TaskRow | undefined {
  const task = submission.idempotency_key && store.tasks.findByKey(submission.idempotency_key);
  if (!task) return undefined;
  const fingerprints = [fingerprintOf(submission)];
  // Release 0.8.0 had no models, and hashed without that key.
  if (!submission.model) fingerprints.push(fingerprintOf(submission, {}));
  const isElsewhere = workdirs.some((now) => now.alias === task.workdir_alias && !ranIn(task, now));
  if (!isElsewhere && fingerprints.includes(task.request_fingerprint ?? '')) return task;
  throw new ServerFsError(
    'AGENT_IDEMPOTENCY_CONFLICT',
    'this idempotency_key was used for a different submission. Repeat that one exactly, or use a new key.',
  );
}

/** A server's own filters and a caller's way of waiting are no part of what was asked. */
export const fingerprintOf = (
  submission: Submission,
  model: object = { requested_model: submission.model ?? null },
): string =>
  sha256(
    canonicalJson({
      continue_from_task_id: submission.continue_from_task_id ?? null,
      correlation_id: submission.correlation_id ?? null,
      path: submission.path,
      profile: submission.profile,
      prompt_sha256: sha256(submission.prompt),
      runtime: submission.runtime,
      workdir: submission.workdir,
      ...model,
      // Absent unless asked for, so that a submission of an earlier release keeps its fingerprint.
      effort: submission.effort ?? undefined,
      accept_edits: submission.accept_edits || undefined,
      isolated: submission.isolated || undefined,
      unattended: submission.unattended || undefined,
      in_copy_of: submission.in_copy_of,
      after_task_id: submission.after_task_id,
      check: submission.check,
      max_rounds: submission.max_rounds,
      run: submission.run,
    }),
  );
