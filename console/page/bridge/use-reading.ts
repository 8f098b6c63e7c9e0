import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../contract/errors.js';
import { Unreachable } from './place.js';
import { useBridge } from './watch.js';

export interface Reading<Value> {
  /** The last value that was read. It is kept when a later read fails. */
  readonly value?: Value;
  readonly error?: string;
  /** False if `value` may still be that of earlier inputs. */
  readonly isCurrent: boolean;
}

/** When to read again, besides when the inputs change: when the tasks may have, or each second. */
export type Repeat = 'never' | 'onChange' | 'always';

interface Attempt<Value> extends Omit<Reading<Value>, 'isCurrent'> {
  readonly key: string;
  readonly round: number;
  readonly wasUnreachable?: boolean;
}

/**
 * Keeps a value from the Bridge up to date. `read` is given the last value, to continue from. A
 * change in the Bridge never aborts a read, or a slow one might never end. The next read begins
 * after it.
 */
export function useReading<Value>(
  read: (signal: AbortSignal, last: Value | undefined) => Promise<Value>,
  inputs: readonly unknown[],
  repeat: Repeat,
): Reading<Value> {
  const { round, changedIn, trouble } = useBridge();
  const [last, setLast] = useState<Attempt<Value>>();
  const key = JSON.stringify(inputs);
  const wanted = { never: 0, onChange: changedIn, always: round }[repeat];
  const hasInputs = last?.key === key;
  const isStale = !hasInputs || last.round < (last.wasUnreachable ? round : wanted);
  const isDue = isStale && round > 0 && trouble === undefined;

  useEffect(() => {
    if (!isDue) return;
    const stop = new AbortController();
    const end = (outcome: Partial<Attempt<Value>>): void => {
      if (!stop.signal.aborted) setLast({ key, round, value: last?.value, ...outcome });
    };
    read(stop.signal, last?.value).then(
      (value) => end({ value }),
      (error: unknown) =>
        end({ error: messageOf(error), wasUnreachable: error instanceof Unreachable }),
    );
    return () => stop.abort();
  }, [key, isDue, last]);

  // While the Bridge is out of reach, the page's notice says why.
  const error = trouble === undefined ? last?.error : undefined;
  return { value: last?.value, error, isCurrent: hasInputs && last.error === undefined };
}
