import type { TaskLimits } from '../../contract/limits.js';
import { timestamp } from '../../persistence/sql.js';
import type { Store } from '../../persistence/store.js';
import type { SessionHost } from '../../runtimes/runtime.js';
import type { Journal } from './journal.js';
import type { Mask } from './mask.js';
import { fitPayload, type Payload } from './payload.js';
import { abridge, headline } from './text.js';

/** Stores what an agent reports as it works: masked, within limits, and never failing the task. */
export interface Activity
  extends Pick<SessionHost, 'event' | 'warn' | 'heartbeat' | 'draft' | 'usage'> {
  /** The task's last event has been written, so no other may follow. */
  endEvents(): void;
}

interface Options {
  readonly id: string;
  readonly store: Store;
  readonly journal: Journal;
  readonly mask: Mask;
  readonly limits: TaskLimits;
}

const HEARTBEAT_INTERVAL_MS = 1000;
const SUMMARY_BYTES = 300;
const WARNING_BYTES = 1000;
/** An event is summarised by the first of these keys that it has. */
const SUMMARY_KEYS = ['message', 'command', 'text', 'tool', 'type'];

export function createActivity({ id, store, journal, mask, limits }: Options): Activity {
  let eventCount = 0;
  let acceptsEvents = true;
  let lastHeartbeat = -Infinity;

  const activity: Activity = {
    event(type, raw) {
      if (!acceptsEvents) return;
      const payload = fitPayload(mask.event(raw), limits.max_event_bytes) ?? { truncated: true };
      eventCount += 1;
      journal.note(() => {
        store.tasks.update(id, {
          last_activity: summarise(type, payload),
          last_activity_at: timestamp(),
        });
        const limit = limits.max_events_per_task;
        if (eventCount <= limit) store.events.append(id, type, payload);
        if (eventCount === limit + 1) store.events.append(id, 'task.events_dropped', { limit });
      });
    },
    warn(code, raw) {
      const warning = { code, message: abridge(mask.prose(raw), WARNING_BYTES) };
      if (journal.warn(warning)) activity.event('task.warning', warning);
    },
    heartbeat() {
      if (performance.now() - lastHeartbeat < HEARTBEAT_INTERVAL_MS) return;
      lastHeartbeat = performance.now();
      journal.progress({ last_activity_at: timestamp() });
    },
    draft: (text) =>
      journal.progress({
        partial_response: abridge(mask.prose(text), limits.result_preview_bytes),
      }),
    usage: (usage_json) => journal.progress({ usage_json }),
    endEvents() {
      acceptsEvents = false;
    },
  };
  return activity;
}

function summarise(type: string, payload: Payload): string {
  const detail = SUMMARY_KEYS.map((key) => payload[key]).find((value) => typeof value === 'string');
  return detail ? `${type}: ${headline(detail, SUMMARY_BYTES)}` : type;
}
