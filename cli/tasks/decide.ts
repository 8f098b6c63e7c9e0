import type { Bridge } from '../../contract/bridge.js';
import { ServerFsError } from '../../contract/errors.js';
import type { Decision, PendingRequest } from '../../contract/requests.js';
import type { TaskView } from '../../contract/tasks.js';
import { commandLine } from '../find-settings.js';
import type { Output } from '../terminal/output.js';
import { describeRequest } from './describe.js';

const VERDICTS = {
  approve_once: 'Approved, once:',
  approve_session: "Approved, for the rest of the agent's session:",
  deny: 'Denied:',
} satisfies Partial<Record<Decision, string>>;

export interface Verdict {
  readonly decision: keyof typeof VERDICTS;
  /** The request that the person has read, if they named one. */
  readonly requestId: string | undefined;
  readonly reason?: string | undefined;
  readonly ownerKey?: string | undefined;
}

/** Answers the task's pending approval, and shows what that was. */
export async function decide(
  bridge: Bridge,
  id: string,
  { decision, requestId, reason, ownerKey }: Verdict,
  output: Output,
): Promise<void> {
  const request = pendingApproval(await bridge.call('task.get', { task_id: id }), requestId);
  const receipt = await bridge.call('task.approval.respond', {
    task_id: id,
    request_id: request.request_id,
    decision,
    reason,
    owner_key: ownerKey,
  });
  output.print(
    { ...receipt, decision, request },
    `${VERDICTS[decision]}\n${describeRequest(request)}`,
  );
}

export async function cancelTask(bridge: Bridge, id: string, output: Output): Promise<void> {
  const receipt = await bridge.call('task.cancel', { task_id: id });
  const { status } = receipt;
  const ending = status === 'cancelled' ? 'is cancelled' : `had already ended: ${status}`;
  output.print(receipt, `${id} ${ending}.`);
}

function pendingApproval(task: TaskView, requestId: string | undefined): PendingRequest {
  const { pending_request: request, task_id: id } = task;
  if (!request) {
    throw new ServerFsError(
      'REQUEST_NOT_FOUND',
      `${id} is not waiting for an approval. Its status is ${task.status}.`,
    );
  }
  if (requestId !== undefined && requestId !== request.request_id) {
    throw new ServerFsError(
      'REQUEST_STALE',
      `${id} is waiting on another request. Read it with \`${commandLine('tasks', 'show', id)}\`.`,
    );
  }
  if (request.kind === 'approval') return request;
  throw new ServerFsError(
    'INVALID_APPROVAL_DECISION',
    `${id} has asked a question, not for an approval. Answer it from the chat, or cancel the task.`,
  );
}
