import pTimeout from 'p-timeout';
import { createJournal } from '../../bridge/tasks/journal.js';
import { addWarning } from '../../bridge/tasks/warnings.js';
import { messageOf, ServerFsError } from '../../contract/errors.js';
import { isTerminal } from '../../contract/tasks.js';
import type { Handler, Root } from '../root.js';

/** Inside the 30 seconds that a caller on the socket allows by default. */
const REPLY_WITHIN_MS = 20_000;
const MAX_HELD_MESSAGES = 16;
const INSTEAD = 'submit a task with continue_from_task_id';

/** How many messages wait for each task that is still starting. */
const heldCounts = new Map<string, number>();

export const sendMessage: Handler<'task.message.send'> = async (root, { task_id, message }) => {
  const { max_message_bytes: limit } = root.settings.limits;
  if (Buffer.byteLength(message) > limit) {
    throw new ServerFsError('AGENT_MESSAGE_TOO_LARGE', `a message may have ${limit} bytes.`);
  }
  const { runtime, correlation_id } = assertNotEnded(root, task_id);
  if (!root.runtimes.get(runtime)?.capabilities.live_steer) {
    throw new ServerFsError(
      'AGENT_PROVIDER_ERROR',
      `${runtime} takes no message during a task. Once it has ended, ${INSTEAD}.`,
    );
  }

  const receipt = { task_id, accepted: true, correlation_id } as const;
  if (!isStarting(root, task_id)) return deliver(root, task_id, message).then(() => receipt);

  const delivery = untilStarted(root, task_id).then(() => deliver(root, task_id, message));
  const sent = delivery.then(() => true);
  if (await pTimeout(sent, { milliseconds: REPLY_WITHIN_MS, message: false })) return receipt;
  delivery.catch((error: unknown) => warnOfLoss(root, task_id, error));
  return { ...receipt, queued: true };
};

async function untilStarted(root: Root, id: string): Promise<void> {
  const held = heldCounts.get(id) ?? 0;
  if (held >= MAX_HELD_MESSAGES) {
    throw new ServerFsError(
      'RESOURCE_EXHAUSTED',
      `${held} messages are waiting for this task to start. Send more once it is running.`,
    );
  }
  heldCounts.set(id, held + 1);
  const { task_timeout_seconds: seconds } = root.settings.limits;
  await root.waits
    .until(id, () => !isStarting(root, id), seconds)
    .finally(() => heldCounts.delete(id));
}

async function deliver(root: Root, id: string, text: string): Promise<void> {
  assertNotEnded(root, id);
  const deliveries: Promise<void>[] = [];
  root.supervisor.command(id, { type: 'message', text, reply: (sent) => deliveries.push(sent) });
  if (deliveries.length === 0) {
    throw new ServerFsError(
      'AGENT_TASK_NOT_ACTIVE',
      `the task is already ending. Once it has ended, ${INSTEAD}.`,
    );
  }
  await Promise.all(deliveries);
}

function assertNotEnded(
  { store }: Root,
  id: string,
): { runtime: string; correlation_id: string | null } {
  const task = store.tasks.get(id);
  if (!isTerminal(task.status)) return task;
  throw new ServerFsError(
    'AGENT_TASK_TERMINAL',
    `the task is ${task.status}. Instead, ${INSTEAD}.`,
  );
}

const isStarting = ({ store }: Root, id: string): boolean =>
  ['queued', 'starting'].includes(store.tasks.get(id).status);

/** The caller was told that the message is queued, so the task's view must say that it was lost. */
function warnOfLoss(root: Root, id: string, error: unknown): void {
  const message = `A queued message never reached the agent: ${messageOf(error)}`;
  createJournal(root, id).note(() =>
    addWarning(root.store, id, { code: 'message_not_delivered', message }),
  );
}
