import { EventEmitter } from 'node:events';

/** Lets a call sleep until an actor has changed something. Nothing here polls. */
export interface Waits {
  readonly notify: (topic: string) => void;
  /** Checks `isReady` now and after each change to a topic. Resolves too if time or `signal` ends. */
  until(
    topics: string | readonly string[],
    isReady: () => boolean,
    seconds: number,
    signal?: AbortSignal,
  ): Promise<void>;
  isAwaited(topic: string): boolean;
  /** Ends every wait, now and from now on. */
  close(): void;
}

const CLOSED = Symbol('closed');

export function createWaits(): Waits {
  const changes = new EventEmitter().setMaxListeners(0);
  let isClosed = false;

  return {
    notify: (topic) => void changes.emit(topic),

    isAwaited: (topic) => changes.listenerCount(topic) > 0,

    async until(topics, isReady, seconds, signal) {
      if (seconds <= 0) return;
      let isOver = isClosed || signal?.aborted === true;
      let wake = (): void => {};
      const onChange = (): void => wake();
      const giveUp = (): void => {
        isOver = true;
        wake();
      };
      const timer = setTimeout(giveUp, seconds * 1000);
      const watched = [topics].flat();
      for (const topic of watched) changes.on(topic, onChange);
      changes.on(CLOSED, giveUp);
      signal?.addEventListener('abort', giveUp);
      try {
        // Waking takes a turn of the microtask queue, so the actor has finished its step by then.
        while (!isOver && !isReady()) await new Promise<void>((resolve) => (wake = resolve));
      } finally {
        clearTimeout(timer);
        for (const topic of watched) changes.off(topic, onChange);
        changes.off(CLOSED, giveUp);
        signal?.removeEventListener('abort', giveUp);
      }
    },

    close() {
      isClosed = true;
      changes.emit(CLOSED);
    },
  };
}
