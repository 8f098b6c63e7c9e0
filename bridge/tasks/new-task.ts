import { PROTOCOL_VERSION, VERSION } from '../../contract/versions.js';
import type { Workspace } from '../../leases/workspace.js';
import { timestamp } from '../../persistence/sql.js';
import type { NewTask } from '../../persistence/task-row.js';
import type { BridgeSettings } from '../../settings/settings.js';
import type { SubmissionAdvice } from '../advisor/advisor.js';
import { redactText } from '../advisor/redact.js';
import { withoutHostPaths } from './resolve-task.js';
import { fingerprintOf, type Submission } from './submission.js';
import { canonicalJson, headline, sha256 } from './text.js';

const TITLE_BYTES = 100;

interface Facts {
  readonly id: string;
  readonly submission: Submission;
  readonly workspace: Workspace;
  readonly runtime: { readonly version: string | null; readonly in_flight_recovery: string };
  readonly isolated: boolean;
  readonly advice?: SubmissionAdvice | undefined;
  /** A task in the queue has neither of these yet. */
  readonly deadline_at: string | null;
  readonly copy_id: string | null;
}

export const deadlineFromNow = ({ limits }: BridgeSettings): string =>
  timestamp(limits.task_timeout_seconds * 1000);

/** The row of an accepted task. Of its prompt it keeps a hash and, if titles are on, a redacted copy. */
export function describeNewTask(settings: BridgeSettings, facts: Facts): NewTask {
  const { id, submission, workspace, deadline_at, copy_id } = facts;
  const asked = withoutHostPaths(submission, workspace.workdir).prompt;
  const prompt = settings.features.has('titles') ? redactText(asked) : null;
  const manifest = canonicalJson(createManifest(settings, facts));
  return {
    task_id: id,
    runtime: submission.runtime,
    ...workspace.identity,
    copy_id,
    relative_cwd: submission.path,
    profile: submission.profile,
    requested_model: submission.model,
    requested_effort: submission.effort,
    deadline_at,
    continue_from_task_id: submission.continue_from_task_id,
    correlation_id: submission.correlation_id ?? null,
    idempotency_key: submission.idempotency_key ?? null,
    request_fingerprint: fingerprintOf(submission),
    manifest_json: manifest,
    manifest_sha256: sha256(manifest),
    title: prompt && headline(prompt, TITLE_BYTES),
    prompt,
    after_task_id: submission.after_task_id,
    check_json: submission.check ? { name: submission.check, rounds: [] } : null,
  };
}

function createManifest(settings: BridgeSettings, facts: Facts): object {
  const { submission, runtime, isolated, advice, deadline_at } = facts;
  const { model, effort, accept_edits, unattended, check, max_rounds } = submission;
  const { workdir, identity } = facts.workspace;
  const { workdir_alias: alias, workdir_slot: slot } = identity;
  const policy = { read_only: workdir.readOnly, agent_mode: workdir.agentMode };
  const policyHash = sha256(
    canonicalJson({ ...policy, alias, slot, agent_runtimes: workdir.agentRuntimes.toSorted() }),
  );
  return {
    schema_version: 2,
    bridge_version: VERSION,
    protocol_version: PROTOCOL_VERSION,
    runtime: { name: submission.runtime, ...runtime },
    workspace: { alias, slot, relative_cwd: submission.path, profile: submission.profile },
    model: { requested: model ?? null },
    ...(effort && { effort: { requested: effort } }),
    ...(accept_edits && { accept_edits }),
    ...(unattended && { unattended }),
    ...(check && { check: { name: check, max_rounds } }),
    ...(isolated && { isolated }),
    policy: { ...policy, policy_sha256: policyHash },
    limits: settings.limits,
    advisor: {
      enabled: advice !== undefined,
      preflight_status: advice?.preflight.status ?? 'disabled',
    },
    continuation: { from_task_id: submission.continue_from_task_id ?? null },
    correlation_id: submission.correlation_id ?? null,
    idempotency_key: submission.idempotency_key ?? null,
    deadline_at,
  };
}
