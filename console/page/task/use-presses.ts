import { useEffect, useState } from 'preact/hooks';
import type { ChangeSummary } from '../../../contract/changes.js';
import { messageOf } from '../../../contract/errors.js';
import type { TaskView } from '../../../contract/tasks.js';
import { type Place, Refused } from '../bridge/place.js';
import { type Offer, offersFor } from './offers.js';

export interface Presses {
  /** False while a press is under way, and just after the buttons have appeared. */
  readonly isReady: boolean;
  readonly press: (offer: Offer) => void;
  /** What came of the last press. */
  readonly said?: readonly string[];
  readonly error?: string;
}

/** The second tap of a double tap must not land on a button that has just taken the first one's place. */
const SETTLING_MS = 1500;

const TOO_LATE = 'The task had moved on, so that press did nothing. This is how it stands now.';

interface LastPress extends Pick<Presses, 'said' | 'error'> {
  readonly isUnderWay?: boolean;
  /** The buttons that it has used up, which stay in view until the task has been read again. */
  readonly spent?: string;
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

  function press({ method, params, done = '' }: Offer): void {
    setLast({ isUnderWay: true });
    place.press({ method, params: { task_id, ...params }, seen }).then(
      ({ not_covered: gaps = [], note }: Partial<ChangeSummary>) =>
        setLast({
          said: [done, ...gaps.map((gap) => `Not covered: ${gap}`), note ?? ''],
          spent: task.completed_at === null ? buttons : undefined,
        }),
      (error: unknown) => {
        const isLate = error instanceof Refused && error.code?.startsWith('REQUEST_');
        setLast({ error: isLate ? TOO_LATE : messageOf(error) });
      },
    );
  }

  return {
    ...last,
    press,
    isReady: !last.isUnderWay && last.spent !== buttons && settled === buttons,
  };
}
