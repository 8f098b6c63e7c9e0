import type { MethodInput, MethodResult } from '../../contract/methods.js';
import type { Read } from '../read-bridge.js';

/** Rejects with a message for the person who is looking. */
export async function load<Result>(path: string, signal?: AbortSignal): Promise<Result> {
  const response = await fetch(path, { signal }).catch((cause: unknown) => {
    throw new Error('the console has stopped. Run `serverfs console` again.', { cause });
  });
  if (!response.ok) throw new Error(await response.text());
  const result = (await response.json()) as Result;
  // A reply that had already come in is dropped too, or a timeline could get its events twice.
  signal?.throwIfAborted();
  return result;
}

export const ask = <Method extends Read>(
  method: Method,
  params: MethodInput<Method>,
  signal: AbortSignal,
): Promise<MethodResult<Method>> =>
  load(`bridge/${method}?params=${encodeURIComponent(JSON.stringify(params))}`, signal);

export function sentenceOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return message.charAt(0).toUpperCase() + message.slice(1);
}
