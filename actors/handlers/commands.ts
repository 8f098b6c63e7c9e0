import { resolveApproval, resolveQuestions } from '../../bridge/tasks/resolutions.js';
import { jsonBytes } from '../../bridge/tasks/text.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodResult } from '../../contract/methods.js';
import type { PendingRequest, Resolution } from '../../contract/requests.js';
import { isTerminal } from '../../contract/tasks.js';
import { type Handler, type Root, waitForCleanup } from '../root.js';

export const respondToApproval: Handler<'task.approval.respond'> = async (root, params, signal) => {
  const { task_id, decision, granted_permission_ids } = params;
  const receipt = answer(root, params, (request) =>
    resolveApproval(request, decision, granted_permission_ids),
  );
  if (decision === 'cancel_task') await waitForCleanup(root, task_id, signal);
  return receipt;
};

export const answerQuestion: Handler<'task.question.answer'> = (root, params) => {
  const { max_interaction_bytes: limit } = root.settings.limits;
  if (jsonBytes(params.answers) > limit) {
    throw new ServerFsError(
      'AGENT_INTERACTION_TOO_LARGE',
      `answers may have ${limit} bytes in all.`,
    );
  }
  return answer(root, params, (request) => resolveQuestions(request, params.answers));
};

export const sendMessage: Handler<'task.message.send'> = async (root, { task_id, message }) => {
  const { max_message_bytes: limit } = root.settings.limits;
  if (Buffer.byteLength(message) > limit) {
    throw new ServerFsError('AGENT_MESSAGE_TOO_LARGE', `a message may have ${limit} bytes.`);
  }
  const { status, runtime, correlation_id } = root.store.tasks.get(task_id);
  const instead = 'Once it has ended, submit a task with continue_from_task_id.';
  if (isTerminal(status))
    throw new ServerFsError(
      'AGENT_TASK_TERMINAL',
      `the task is ${status}. Submit a task with continue_from_task_id instead.`,
    );
  if (!root.runtimes.get(runtime)?.capabilities.live_steer) {
    throw new ServerFsError(
      'AGENT_PROVIDER_ERROR',
      `${runtime} takes no message during a task. ${instead}`,
    );
  }

  const deliveries: Promise<void>[] = [];
  root.supervisor.command(task_id, {
    type: 'message',
    text: message,
    reply: (delivery) => deliveries.push(delivery),
  });
  if (deliveries.length === 0) {
    throw new ServerFsError(
      'AGENT_TASK_NOT_ACTIVE',
      'the task is still starting, or already ending. See get_agent_task.',
    );
  }
  await Promise.all(deliveries);
  return { task_id, accepted: true, correlation_id };
};

export const cancelTask: Handler<'task.cancel'> = async (root, { task_id }, signal) => {
  root.supervisor.command(task_id, { type: 'cancel' });
  await waitForCleanup(root, task_id, signal);
  const { status, correlation_id } = root.store.tasks.get(task_id);
  return { task_id, status, correlation_id };
};

function answer(
  root: Root,
  { task_id, request_id }: { task_id: string; request_id: string },
  resolve: (request: PendingRequest) => Resolution,
): MethodResult<'task.approval.respond'> {
  const { tasks, requests } = root.store;
  const { pending_request_id, correlation_id } = tasks.get(task_id);
  const request = requests.find(request_id);
  if (!request)
    throw new ServerFsError('REQUEST_NOT_FOUND', `no request has that id. ${LOOK_AGAIN}`);
  if (request.task_id === task_id && request.status === 'resolved') {
    throw new ServerFsError('REQUEST_ALREADY_RESOLVED', `it has been answered. ${LOOK_AGAIN}`);
  }
  if (request_id !== pending_request_id) throw staleRequest();

  root.supervisor.command(task_id, {
    type: 'answer',
    requestId: request_id,
    resolution: resolve(request),
  });
  // The task's actor has run by now. Only what it managed to store is acknowledged.
  if (requests.find(request_id)?.status !== 'resolved') throw staleRequest();
  return { task_id, request_id, resolved: true, correlation_id };
}

const LOOK_AGAIN = 'get_agent_task shows what the task needs now.';

const staleRequest = (): ServerFsError =>
  new ServerFsError('REQUEST_STALE', `the task is not waiting on that request. ${LOOK_AGAIN}`);
