import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../contract/errors.js';
import type { TaskView } from '../../../contract/tasks.js';
import { type Place, Refused } from '../bridge/place.js';

interface Watched {
  readonly task?: TaskView;
  readonly error?: string;
  /** Counts the readings. */
  readonly round: number;
}

/** A wait ends early when the task ends or asks, so these only set the pace of lesser news. */
const WAIT_SECONDS = 5;
const REST_MS = 2000;

/** Reads a task until it has ended, since old cards stay alive in a chat. A new `look` starts again. */
export function useTask(ask: Place['ask'], task_id: string, look: number): Watched {
  const [watched, setWatched] = useState<Watched>({ round: 0 });
  useEffect(() => {
    const stop = new AbortController();
    async function watch(): Promise<void> {
      let wait_seconds = 0;
      while (!stop.signal.aborted) {
        try {
          const task = await ask('task.get', { task_id, wait_seconds }, stop.signal);
          setWatched(({ round }) => ({ task, round: round + 1 }));
          if (task.completed_at !== null) return;
          wait_seconds = task.pending_request ? 0 : WAIT_SECONDS;
        } catch (error) {
          if (!stop.signal.aborted) setWatched((last) => ({ ...last, error: messageOf(error) }));
          if (error instanceof Refused) return;
          wait_seconds = 0;
        }
        if (wait_seconds === 0) await new Promise((resolve) => setTimeout(resolve, REST_MS));
      }
    }
    void watch();
    return () => stop.abort();
  }, [task_id, look]);
  return watched;
}
