/** Counts one event and returns 0 or, at the limit, returns the seconds until there is room. */
type Take = () => number;

/** One count for all callers: behind a proxy, a caller's address is only what a header claims. */
export function limitPerMinute(events: number): Take {
  let expiries: number[] = [];
  return () => {
    const now = performance.now() / 1000;
    expiries = expiries.filter((expiry) => expiry > now);
    const [oldest] = expiries;
    if (oldest !== undefined && expiries.length >= events) return Math.ceil(oldest - now);
    expiries.push(now + 60);
    return 0;
  };
}
