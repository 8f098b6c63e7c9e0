import { ServerFsError } from '../contract/errors.js';

/** Part of a budget, held by one request. */
export interface Share {
  /** Never waits, so a budget can be overdrawn. Others then wait for longer. */
  resize(bytes: number): void;
  /** Safe to call twice. */
  release(): void;
}

export interface Budget {
  /** Waits its turn. Rejects with `RESOURCE_EXHAUSTED` if the queue is full or has stopped moving. */
  take(bytes: number): Promise<Share>;
}

interface Waiter {
  readonly bytes: number;
  readonly resolve: (share: Share) => void;
  readonly reject: (error: Error) => void;
}

const MAX_WAITING = 4096;
/** A stall is timed in ticks, so that a long spell of the server's own work counts as only one. */
const TICK_MS = 100;

/**
 * Bounds the memory that requests hold together. One that is larger than `limit` runs alone. Once
 * nothing has been given back for `stallLimitMs`, whoever does not fit is refused at once.
 */
export function createBudget(limit: number, refusal: string, stallLimitMs = 3000): Budget {
  const waiting: Waiter[] = [];
  let held = 0;
  let isStuck = false;
  let timer: NodeJS.Timeout | undefined;
  const fits = (bytes: number): boolean => held === 0 || held + bytes <= limit;
  const exhausted = (): Error => new ServerFsError('RESOURCE_EXHAUSTED', refusal);

  function giveUp(): void {
    clearInterval(timer);
    isStuck = true;
    for (const { reject } of waiting.splice(0)) reject(exhausted());
  }

  function restartTimer(): void {
    clearInterval(timer);
    if (waiting.length === 0) return;
    let waitedMs = 0;
    timer = setInterval(() => {
      waitedMs += TICK_MS;
      if (waitedMs >= stallLimitMs) giveUp();
    }, TICK_MS);
  }

  function admitWaiting(): void {
    isStuck = false;
    for (let next = waiting[0]; next && fits(next.bytes); next = waiting[0]) {
      waiting.shift();
      next.resolve(grant(next.bytes));
    }
    restartTimer();
  }

  function grant(initial: number): Share {
    let size = initial;
    let isReleased = false;
    held += size;
    const resize = (bytes: number): void => {
      if (isReleased) return;
      const freed = size - bytes;
      held -= freed;
      size = bytes;
      if (freed > 0) admitWaiting();
    };
    return {
      resize,
      release() {
        resize(0);
        isReleased = true;
      },
    };
  }

  return {
    async take(bytes) {
      if (waiting.length === 0 && fits(bytes)) return grant(bytes);
      if (isStuck || waiting.length >= MAX_WAITING) throw exhausted();
      return new Promise((resolve, reject) => {
        if (waiting.push({ bytes, resolve, reject }) === 1) restartTimer();
      });
    },
  };
}
