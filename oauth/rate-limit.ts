export interface RateLimit {
  /** Counts one event and returns 0 or, at the limit, returns the seconds until there is room. */
  take(): number;
}

/** One count for all callers: behind a proxy, a caller's address is only what a header claims. */
export function createRateLimit(events: number, perSeconds: number): RateLimit {
  let expiries: number[] = [];
  return {
    take() {
      const now = performance.now() / 1000;
      expiries = expiries.filter((expiry) => expiry > now);
      const [oldest] = expiries;
      if (oldest !== undefined && expiries.length >= events) return Math.ceil(oldest - now);
      expiries.push(now + perSeconds);
      return 0;
    },
  };
}
