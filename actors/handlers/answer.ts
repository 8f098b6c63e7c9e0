import { askTheOwner } from '../../bridge/owner-key.js';
import { resolveApproval, resolveQuestions } from '../../bridge/tasks/resolutions.js';
import { jsonBytes } from '../../bridge/tasks/text.js';
import { ServerFsError } from '../../contract/errors.js';
import type { MethodResult } from '../../contract/methods.js';
import type { PendingRequest, Resolution } from '../../contract/requests.js';
import { matchesSecret } from '../../wire/http-checks.js';
import { endQueued } from '../queue.js';
import { type Handler, type Root, waitForCleanup } from '../root.js';
import { getTask } from './reading.js';

export const respondToApproval: Handler<'task.approval.respond'> = async (root, params, signal) => {
  const { task_id, request_id, decision, granted_permission_ids, reason } = params;
  const isOwner = matchesSecret(params.owner_key ?? '', root.ownerKey);
  const receipt = answer(root, params, (request) => {
    const resolution = {
      ...resolveApproval(request, decision, granted_permission_ids),
      ...(isOwner && { by: 'owner' as const }),
    };
    if (decision.startsWith('approve') && root.settings.approvals === 'owner' && !isOwner) {
      throw new ServerFsError(
        'OWNER_APPROVAL_REQUIRED',
        askTheOwner(root.settings, task_id, request_id),
      );
    }
    return decision === 'deny' && reason?.trim() ? { ...resolution, reason } : resolution;
  });
  if (decision === 'cancel_task') await waitForCleanup(root, task_id, signal);
  const isReasonUnused = decision !== 'deny' && Boolean(reason);
  return {
    ...(await andWait(root, receipt, params.wait_seconds, signal)),
    ...(isReasonUnused && { note: 'The agent was not given `reason`, which goes only with deny.' }),
  };
};

export const answerQuestion: Handler<'task.question.answer'> = (root, params, signal) => {
  const { max_interaction_bytes: limit } = root.settings.limits;
  if (jsonBytes(params.answers) > limit) {
    throw new ServerFsError(
      'AGENT_INTERACTION_TOO_LARGE',
      `answers may have ${limit} bytes in all.`,
    );
  }
  const receipt = answer(root, params, (request) => resolveQuestions(request, params.answers));
  return andWait(root, receipt, params.wait_seconds, signal);
};

export const cancelTask: Handler<'task.cancel'> = async (root, { task_id }, signal) => {
  if (root.store.queue.waitingFor(task_id)) endQueued(root, task_id, { status: 'cancelled' });
  else root.supervisor.command(task_id, { type: 'cancel' });
  await waitForCleanup(root, task_id, signal);
  const { status, correlation_id } = root.store.tasks.get(task_id);
  return { task_id, status, correlation_id };
};

type Receipt = MethodResult<'task.question.answer'>;

async function andWait(
  root: Root,
  receipt: Receipt,
  wait_seconds: number,
  signal: AbortSignal | undefined,
): Promise<Receipt> {
  if (wait_seconds === 0) return receipt;
  const task = await getTask(root, { task_id: receipt.task_id, wait_seconds }, signal);
  return { ...receipt, task };
}

function answer(
  root: Root,
  { task_id, request_id }: { task_id: string; request_id: string },
  resolve: (request: PendingRequest) => Resolution,
): Receipt {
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
