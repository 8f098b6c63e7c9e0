import type { MethodInput, MethodResult } from '../../../contract/methods.js';
import type { Read } from '../../read-bridge.js';

/** The console or the Bridge gave no answer, so asking again may help. */
export class Unreachable extends Error {}

/** Rejects with a message for the person who is looking. */
export async function load<Result>(path: string, signal?: AbortSignal): Promise<Result> {
  const response = await fetch(path, { signal }).catch(throwUnreachable);
  const body = await response.text().catch(throwUnreachable);
  if (response.ok) return JSON.parse(body) as Result;
  throw response.status === 502 ? new Unreachable(body) : new Error(body);
}

export const ask = <Method extends Read>(
  method: Method,
  params: MethodInput<Method>,
  signal: AbortSignal,
): Promise<MethodResult<Method>> =>
  load(`bridge/${method}?params=${encodeURIComponent(JSON.stringify(params))}`, signal);

function throwUnreachable(cause: unknown): never {
  const isSilent = cause instanceof DOMException && cause.name === 'TimeoutError';
  throw new Unreachable(
    isSilent
      ? 'The console is not answering. It may be paused, or the connection to it lost.'
      : 'The console has stopped, which ends no task. Run `serverfs console` again, and open the new address.',
    { cause },
  );
}
