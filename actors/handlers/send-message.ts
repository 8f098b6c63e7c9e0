import { ServerFsError } from '../../contract/errors.js';
import { isTerminal } from '../../contract/tasks.js';
import type { Delivery } from '../../machines/task/types.js';
import type { Handler } from '../root.js';

const INSTEAD = 'submit a task with continue_from_task_id';

export const sendMessage: Handler<'task.message.send'> = async (root, { task_id, message }) => {
  const { max_message_bytes: limit } = root.settings.limits;
  if (Buffer.byteLength(message) > limit) {
    throw new ServerFsError('AGENT_MESSAGE_TOO_LARGE', `a message may have ${limit} bytes.`);
  }
  const { status, runtime, correlation_id } = root.store.tasks.get(task_id);
  if (isTerminal(status))
    throw new ServerFsError('AGENT_TASK_TERMINAL', `the task is ${status}. Instead, ${INSTEAD}.`);
  if (!root.runtimes.get(runtime)?.capabilities.live_steer) {
    throw new ServerFsError(
      'AGENT_PROVIDER_ERROR',
      `${runtime} takes no message during a task. Once it has ended, ${INSTEAD}.`,
    );
  }

  const replies: Delivery[] = [];
  const reply = (delivery: Delivery): void => void replies.push(delivery);
  root.supervisor.command(task_id, { type: 'message', text: message, reply });
  const [delivery] = replies;
  if (delivery === undefined) {
    throw new ServerFsError(
      'AGENT_TASK_NOT_ACTIVE',
      status === 'queued'
        ? 'the task is still in the queue. Cancel it, and submit it with the whole prompt.'
        : `the task is already ending. Once it has ended, ${INSTEAD}.`,
    );
  }
  if (delivery === 'full') {
    throw new ServerFsError(
      'RESOURCE_EXHAUSTED',
      'too many messages are waiting for the agent to start. Send more once it is running.',
    );
  }
  await delivery;
  return { task_id, accepted: true, correlation_id, ...(delivery === 'held' && { queued: true }) };
};
