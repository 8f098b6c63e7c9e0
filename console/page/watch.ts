import type { Inspection } from '../../contract/inspection.js';
import type { TaskSummary } from '../../contract/tasks.js';
import { ask, sentenceOf } from './server.js';
import type { View } from './view.js';

export interface Overview {
  readonly inspection: Inspection;
  readonly tasks: readonly TaskSummary[];
  readonly hasOlderTasks: boolean;
}

export interface Watcher {
  readonly view: View;
  readonly taskPages: number;
  /** Gets a string, which says why, while the Bridge cannot be read. */
  readonly show: (overview: Overview | string) => void;
}

const WAIT_SECONDS = 30;
/** A busy task is read a few times a second, however many events it has. */
const REST_MS = 200;
const RETRY_MS = 1500;

/** Reads the Bridge, sleeps until it has news, and reads again, until `signal` aborts. */
export async function watch(
  { view, taskPages, show }: Watcher,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const round = new AbortController();
    const either = AbortSignal.any([signal, round.signal]);
    try {
      const inspection = await ask('bridge.inspect', {}, either);
      show({ inspection, ...(await listTasks(taskPages, either)) });
      await view.update?.(inspection, either);
      await pause(REST_MS);
      const params = { after_version: inspection.version, wait_seconds: WAIT_SECONDS };
      const ownNews = view.waitForNews?.(WAIT_SECONDS, either);
      await Promise.race([ask('bridge.inspect', params, either), ...(ownNews ? [ownNews] : [])]);
    } catch (error) {
      if (signal.aborted) return;
      show(sentenceOf(error));
      view.lose?.();
      await pause(RETRY_MS);
    } finally {
      round.abort();
    }
  }
}

async function listTasks(
  pages: number,
  signal: AbortSignal,
): Promise<Omit<Overview, 'inspection'>> {
  const tasks: TaskSummary[] = [];
  let cursor: string | undefined;
  for (let read = 0; read < pages; read += 1) {
    const page = await ask('task.list', { cursor, limit: 30 }, signal);
    tasks.push(...page.tasks);
    cursor = page.next_cursor ?? undefined;
    if (cursor === undefined) break;
  }
  return { tasks, hasOlderTasks: cursor !== undefined };
}

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));
