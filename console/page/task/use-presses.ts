import { useEffect, useState } from 'preact/hooks';
import type { ChangeSummary } from '../../../contract/changes.js';
import { messageOf } from '../../../contract/errors.js';
import type { TaskView } from '../../../contract/tasks.js';
import { type Place, Refused } from '../bridge/place.js';
import { type Offer, offersFor } from './offers.js';

/** What came of a press. */
export interface Outcome {
  readonly done?: string;
  readonly reply?: Partial<ChangeSummary>;
  readonly error?: string;
}

export interface Presses {
  /** False while a press is under way, and just after the buttons have appeared. */
  readonly isReady: boolean;
  readonly press: (offer: Offer) => void;
  /** Of the last press, until somebody else has worked on the task. */
  readonly outcome: Outcome;
}

/** The second tap of a double tap must not land on a button that has just taken the first one's place. */
const SETTLING_MS = 1500;

const TOO_LATE = 'The task had moved on, so that press did nothing. This is how it stands now.';

interface LastPress extends Outcome {
  readonly isUnderWay?: boolean;
  /** The buttons that it has used up, which stay in view until the task has been read again. */
  readonly spent?: string;
  /** The `updated_at` that it left on a task that has ended. */
  readonly leftAt?: string;
}

export function usePresses(task: TaskView, place: Place): Presses {
  const { task_id, updated_at: seen, pending_request_id: requestId } = task;
  const [last, setLast] = useState<LastPress>({});
  const buttons = [requestId, task.completed_at && seen, ...offersFor(task)].join();
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(buttons), SETTLING_MS);
    return () => clearTimeout(timer);
  }, [buttons]);

  async function press({ method, params, done }: Offer): Promise<void> {
    setLast({ isUnderWay: true });
    const spent = task.completed_at === null ? buttons : undefined;
    const outcome = await place.press({ method, params: { task_id, ...params }, seen }).then(
      (reply) => ({ done, reply, spent }),
      (error: unknown) => ({ error: isLate(error) ? TOO_LATE : messageOf(error) }),
    );
    const after = await place.ask('task.get', { task_id }).catch(() => undefined);
    setLast({ ...outcome, leftAt: after?.completed_at ? after.updated_at : undefined });
  }

  return {
    press: (offer) => void press(offer),
    outcome: last.leftAt !== undefined && seen > last.leftAt ? {} : last,
    isReady: !last.isUnderWay && last.spent !== buttons && settled === buttons,
  };
}

const isLate = (error: unknown): boolean =>
  error instanceof Refused && !!error.code?.startsWith('REQUEST_');
