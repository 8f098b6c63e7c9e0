import { setTimeout } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createBudget } from '../../wire/budget.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function setUp() {
  const budget = createBudget(10, 'full', 1000);
  const events: string[] = [];
  const take = (bytes: number) =>
    budget.take(bytes).then(
      (share) => (events.push(`got ${bytes}`), share),
      (error) => void events.push(`${error.code} ${bytes}`),
    );
  return { take, events };
}

test('requests get room in the order of their arrival, and one too large for it runs alone', async () => {
  const { take, events } = setUp();
  const first = (await take(8))!;
  const [large, small] = [take(50), take(1)];
  await vi.advanceTimersByTimeAsync(999);
  expect(events).toEqual(['got 8']);
  first.release();
  first.release();
  await vi.advanceTimersByTimeAsync(999);
  expect(events).toEqual(['got 8', 'got 50']);
  (await large)!.resize(9);
  await small;
  expect(events).toEqual(['got 8', 'got 50', 'got 1']);
});

test('once nothing moves, the queue is refused and so is each newcomer, until room is freed', async () => {
  const { take, events } = setUp();
  const stuck = (await take(8))!;
  void take(3);
  await vi.advanceTimersByTimeAsync(1000);
  await take(4);
  stuck.release();
  await take(5);
  expect(events).toEqual(['got 8', 'RESOURCE_EXHAUSTED 3', 'RESOURCE_EXHAUSTED 4', 'got 5']);
});

test('time that the server spends on its own work does not count as a stall', async () => {
  vi.useRealTimers();
  const { take, events } = setUp();
  const first = (await take(8))!;
  const second = take(3);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
  // Every timer that came due meanwhile fires before this one.
  await setTimeout(1);
  first.release();
  await second;
  expect(events).toEqual(['got 8', 'got 3']);
});
