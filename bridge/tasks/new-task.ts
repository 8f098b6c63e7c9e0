import { PROTOCOL_VERSION, VERSION } from '../../contract/versions.js';
import { timestamp } from '../../persistence/sql.js';
import type { NewTask } from '../../persistence/task-row.js';
import type { BridgeSettings } from '../../settings/settings.js';
import type { SubmissionAdvice } from '../advisor/advisor.js';
import { redactText } from '../advisor/redact.js';
import type { ResolvedTask } from './resolve-task.js';
import { fingerprintOf, type Submission } from './submission.js';
import { canonicalJson, headline, sha256 } from './text.js';

const TITLE_BYTES = 100;

interface Facts {
  readonly id: string;
  readonly submission: Submission;
  readonly resolved: ResolvedTask;
  readonly runtimeVersion: string | null;
  readonly inFlightRecovery: string;
  readonly advice: SubmissionAdvice | undefined;
  /** A task in the queue has no deadline and no copy yet. */
  readonly queued?: { readonly isolated: boolean };
}

export const deadlineFromNow = ({ limits }: BridgeSettings): string =>
  timestamp(limits.task_timeout_seconds * 1000);

/** The row of an accepted task. Of its prompt it keeps a hash and, if titles are on, a redacted copy. */
export function describeNewTask(settings: BridgeSettings, facts: Facts): NewTask {
  const { id, submission, queued } = facts;
  const { workspace, advised, copy } = facts.resolved;
  const deadline = queued ? null : deadlineFromNow(settings);
  const prompt = settings.features.has('titles') ? redactText(advised.prompt) : null;
  const manifest = canonicalJson(createManifest(settings, facts, deadline));
  return {
    task_id: id,
    runtime: submission.runtime,
    ...workspace.identity,
    copy_id: copy?.copy_id ?? null,
    relative_cwd: submission.path,
    profile: submission.profile,
    requested_model: submission.model,
    requested_effort: submission.effort,
    deadline_at: deadline,
    continue_from_task_id: submission.continueFrom,
    correlation_id: submission.correlationId,
    idempotency_key: submission.idempotencyKey,
    request_fingerprint: fingerprintOf(submission),
    manifest_json: manifest,
    manifest_sha256: sha256(manifest),
    title: prompt && headline(prompt, TITLE_BYTES),
    prompt,
    after_task_id: submission.after,
    check_json: submission.check && { name: submission.check.name, rounds: [] },
  };
}

function createManifest(settings: BridgeSettings, facts: Facts, deadline: string | null): object {
  const { submission, runtimeVersion, advice } = facts;
  const { workdir, identity } = facts.resolved.workspace;
  const { workdir_alias: alias, workdir_slot: slot } = identity;
  const policy = { read_only: workdir.readOnly, agent_mode: workdir.agentMode };
  const policyHash = sha256(
    canonicalJson({ ...policy, alias, slot, agent_runtimes: workdir.agentRuntimes.toSorted() }),
  );
  return {
    schema_version: 2,
    bridge_version: VERSION,
    protocol_version: PROTOCOL_VERSION,
    runtime: {
      name: submission.runtime,
      version: runtimeVersion,
      in_flight_recovery: facts.inFlightRecovery,
    },
    workspace: { alias, slot, relative_cwd: submission.path, profile: submission.profile },
    model: { requested: submission.model },
    ...(submission.effort !== null && { effort: { requested: submission.effort } }),
    ...(submission.acceptEdits && { accept_edits: true }),
    ...(submission.unattended && { unattended: true }),
    ...(submission.check && {
      check: { name: submission.check.name, max_rounds: submission.check.maxRounds },
    }),
    ...((facts.resolved.copy || facts.queued?.isolated) && { isolated: true }),
    policy: { ...policy, policy_sha256: policyHash },
    limits: settings.limits,
    advisor: {
      enabled: advice !== undefined,
      preflight_status: advice?.preflight.status ?? 'disabled',
    },
    continuation: { from_task_id: submission.continueFrom },
    correlation_id: submission.correlationId,
    idempotency_key: submission.idempotencyKey,
    deadline_at: deadline,
  };
}
