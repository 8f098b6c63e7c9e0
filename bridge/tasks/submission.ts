import { ServerFsError } from '../../contract/errors.js';
import type { FilterRules } from '../../contract/filters.js';
import { DEFAULT_ROUNDS } from '../../contract/limits.js';
import type { MethodParams } from '../../contract/methods.js';
import { ranIn } from '../../leases/workspace.js';
import type { Store } from '../../persistence/store.js';
import type { TaskRow } from '../../persistence/task-row.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import type { AdvisedTask } from '../advisor/advisor.js';
import { normaliseTaskPath } from './resolve-task.js';
import { canonicalJson, sha256 } from './text.js';

/** What a caller asked for, in the one form that is hashed and stored. */
export interface Submission extends AdvisedTask {
  readonly model: string | null;
  readonly effort: string | null;
  readonly acceptEdits: boolean;
  /** If it is not said, a continuation runs where the earlier task did. */
  readonly isolated: boolean | undefined;
  readonly inCopyOf: string | null;
  readonly after: string | null;
  readonly check: { readonly name: string; readonly maxRounds: number } | null;
  readonly unattended: boolean;
  /** What tells two runs of a named command apart, beyond the words of its line. */
  readonly run?: object;
  /** The submitting server's own. They are no part of what was asked, so they are not hashed. */
  readonly filters: FilterRules | undefined;
  readonly continueFrom: string | null;
  readonly correlationId: string | null;
  readonly idempotencyKey: string | null;
}

export const toSubmission = (
  params: Omit<MethodParams<'task.submit'>, 'wait_seconds'>,
): Submission => ({
  runtime: params.runtime,
  workdir: params.workdir,
  path: normaliseTaskPath(params.path),
  profile: params.profile,
  prompt: params.prompt,
  model: params.model ?? null,
  effort: params.effort ?? null,
  acceptEdits: params.accept_edits ?? false,
  isolated: params.isolated,
  inCopyOf: params.in_copy_of ?? null,
  after: params.after_task_id ?? null,
  check: params.check
    ? { name: params.check.toLowerCase(), maxRounds: params.max_rounds ?? DEFAULT_ROUNDS }
    : null,
  unattended: params.unattended ?? false,
  filters: params.filters,
  continueFrom: params.continue_from_task_id ?? null,
  correlationId: params.correlation_id ?? null,
  idempotencyKey: params.idempotency_key ?? null,
});

export const fingerprintOf = (submission: Submission): string =>
  hashWith(submission, { requested_model: submission.model });

/** The task that an earlier try with this key started. Throws if the key was used for another. */
export function findReplay(
  store: Store,
  workdirs: readonly AgentWorkdir[],
  submission: Submission,
): TaskRow | undefined {
  const task =
    submission.idempotencyKey === null
      ? undefined
      : store.tasks.findByKey(submission.idempotencyKey);
  if (!task) return undefined;
  // Release 0.8.0 had no models, and hashed without that key.
  const isOldRetry =
    submission.model === null && task.request_fingerprint === hashWith(submission, {});
  const isElsewhere = workdirs.some((now) => now.alias === task.workdir_alias && !ranIn(task, now));
  if (!isElsewhere && (isOldRetry || task.request_fingerprint === fingerprintOf(submission)))
    return task;
  throw new ServerFsError(
    'AGENT_IDEMPOTENCY_CONFLICT',
    'this idempotency_key was used for a different submission. Repeat that one exactly, or use a new key.',
  );
}

const hashWith = (submission: Submission, more: object): string =>
  sha256(
    canonicalJson({
      continue_from_task_id: submission.continueFrom,
      correlation_id: submission.correlationId,
      path: submission.path,
      profile: submission.profile,
      prompt_sha256: sha256(submission.prompt),
      runtime: submission.runtime,
      workdir: submission.workdir,
      // Absent unless asked for, so that a submission of an earlier release keeps its fingerprint.
      ...(submission.effort !== null && { effort: submission.effort }),
      ...(submission.acceptEdits && { accept_edits: true }),
      ...(submission.isolated && { isolated: true }),
      ...(submission.inCopyOf !== null && { in_copy_of: submission.inCopyOf }),
      ...(submission.after !== null && { after_task_id: submission.after }),
      ...(submission.check && { check: submission.check }),
      ...(submission.unattended && { unattended: true }),
      ...(submission.run && { run: submission.run }),
      ...more,
    }),
  );
