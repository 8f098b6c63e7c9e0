import { z } from 'zod';
import type { Approval, ApprovalResolution } from '../../contract/requests.js';
import { describeDenial } from '../requests.js';
import type { SessionHost, SessionTask } from '../runtime.js';
import {
  type Approve,
  approveCommand,
  approveMcpTool,
  approvePatch,
  approvePermissions,
} from './approvals.js';
import { askQuestions } from './ask-questions.js';
import type { Turn } from './turn.js';
import { lacksOwnSandbox } from './without-nesting.js';

interface RequestContext {
  readonly task: SessionTask;
  readonly host: SessionHost;
  readonly turn: Turn;
  readonly withdrawn: AbortSignal;
  readonly steer: (message: string) => Promise<void>;
}

type Answer = (params: unknown, approve: Approve, context: RequestContext) => Promise<object>;

/** The others belong to an older protocol, or to what ServerFS does not offer in `initialize`. */
export const REQUESTS: Readonly<Record<string, Answer>> = {
  'item/commandExecution/requestApproval': approveCommand,
  'item/fileChange/requestApproval': (params, approve, { turn }) =>
    approvePatch(params, approve, turn.pendingChanges),
  'item/permissions/requestApproval': approvePermissions,
  'mcpServer/elicitation/request': approveMcpTool,
  'item/tool/requestUserInput': (params, _approve, { host, withdrawn }) =>
    askQuestions(params, (questions) => host.ask(questions, withdrawn)),
};

const DENIED: ApprovalResolution = { decision: 'deny', granted_permission_ids: [] };

const sender = z.object({ threadId: z.string() });

/** Puts a request from Codex to the user, and gives the reply in Codex's terms. */
export function answerRequest(
  method: string,
  params: unknown,
  context: RequestContext,
): Promise<object> {
  const { task, host, turn, withdrawn, steer } = context;
  const answer = Object.hasOwn(REQUESTS, method) && REQUESTS[method];
  if (!answer) throw new Error(`ServerFS does not answer ${method}.`);

  async function approve(approval: Approval): Promise<ApprovalResolution> {
    // Whatever needs approval would take a review out of its sandbox, so nobody is asked.
    // With no sandbox of its own, Codex asks about every command, and ours keeps those from writing.
    const isPlainCommand = lacksOwnSandbox(task) && approval.category === 'command';
    if (task.profile === 'review' && !isPlainCommand) return DENIED;
    const resolution = (await host.approve(approval, withdrawn)) ?? DENIED;
    if (resolution.reason) await explain(resolution.reason);
    return resolution;
  }

  /** A refusal has no field for a reason. A message that is sent first reaches the model with it. */
  async function explain(reason: string): Promise<void> {
    const isSubagent = sender.safeParse(params).data?.threadId !== turn.threadId;
    const about = `${isSubagent ? 'A subagent of yours' : 'You'} asked for approval.`;
    await steer(`${about} ${describeDenial(reason)}`).catch(() =>
      host.warn('reason_not_delivered', 'Codex got the denial, but did not take its reason.'),
    );
  }

  return answer(params, approve, context);
}
