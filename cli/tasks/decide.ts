import { ServerFsError } from '../../contract/errors.js';
import type { Decision, PendingRequest } from '../../contract/requests.js';
import type { TaskView } from '../../contract/tasks.js';
import { commandLine } from '../find-settings.js';
import { describeRequest } from './describe.js';
import type { TaskCall } from './task-call.js';

const VERDICTS = {
  approve_once: 'Approved, once:',
  approve_session: "Approved, for the rest of the agent's session:",
  deny: 'Denied:',
} satisfies Partial<Record<Decision, string>>;

/** Answers the task's pending approval, and shows what that was. */
export async function decide(call: TaskCall, decision: keyof typeof VERDICTS): Promise<void> {
  const { bridge, task_id, flags, output } = call;
  const request = pendingApproval(await bridge.call('task.get', { task_id }), flags.request);
  const receipt = await bridge.call('task.approval.respond', {
    task_id,
    request_id: request.request_id,
    decision,
    reason: flags.reason,
    owner_key: call.ownerKey,
  });
  output.print(
    { ...receipt, decision, request },
    `${VERDICTS[decision]}\n${describeRequest(request)}`,
  );
}

export async function cancelTask({ bridge, task_id, output }: TaskCall): Promise<void> {
  const receipt = await bridge.call('task.cancel', { task_id });
  const { status } = receipt;
  const ending = status === 'cancelled' ? 'is cancelled' : `had already ended: ${status}`;
  output.print(receipt, `${task_id} ${ending}.`);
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
