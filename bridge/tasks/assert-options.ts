// Whether a submission may have the options that it asks for.
import { ServerFsError } from '../../contract/errors.js';
import { findCommand } from '../../contract/policy.js';
import type { AgentWorkdir, BridgeSettings } from '../../settings/settings.js';
import type { Submission } from './submission.js';

export function assertOptions(
  settings: BridgeSettings,
  workdir: AgentWorkdir,
  { accept_edits, unattended, check, max_rounds, profile }: Submission,
): void {
  if ((unattended || accept_edits) && settings.approvals === 'owner' && !workdir.allowsUnattended)
    throw ownerOnly(unattended ? 'unattended' : 'accept_edits');
  if (unattended) assertSandboxed(workdir);
  if (check) findCommand(workdir, check, []);
  else if (max_rounds) throw new ServerFsError('INVALID_REQUEST', 'max_rounds: it needs a check.');
  if (profile === 'review' && (accept_edits || check)) {
    throw new ServerFsError(
      'INVALID_REQUEST',
      `${check ? 'check' : 'accept_edits'}: a review cannot edit. Leave it out, or pass profile "workspace-write".`,
    );
  }
}

function assertSandboxed(workdir: AgentWorkdir): void {
  if (workdir.sandbox.isOn) return;
  throw new ServerFsError(
    'SANDBOX_UNAVAILABLE',
    `the sandbox is off in ${workdir.alias}, so unattended is refused. Submit without it.`,
  );
}

const ownerOnly = (option: string): ServerFsError =>
  new ServerFsError(
    'OWNER_APPROVAL_REQUIRED',
    `only the owner approves on this server, so ${option} is refused. Submit without it, unless the owner sets AGENT_ALLOW_UNATTENDED for this workdir.`,
  );
