import type { MethodInput, MethodResult } from '../../../contract/methods.js';
import type { Read } from '../../read-bridge.js';
import { Refused, Unreachable } from './place.js';

export class LoggedOut extends Error {}

/** Rejects with a message for the person who is looking. */
async function request<Result>(path: string, init: RequestInit): Promise<Result> {
  const response = await fetch(path, init).catch(throwUnreachable);
  const body = await response.text().catch(throwUnreachable);
  if (response.ok) return JSON.parse(body) as Result;
  // A proxy answers with a page of its own while the server is down.
  if (response.headers.get('content-type')?.includes('html')) throwUnreachable(body);
  if (response.status === 401) throw new LoggedOut(body);
  if (response.status === 502) throw new Unreachable(body);
  throw new Refused(body, response.headers.get('error-code') ?? undefined);
}

export const load = <Result>(path: string, signal?: AbortSignal): Promise<Result> =>
  request(path, { signal });

export const post = <Result>(path: string, value: object): Promise<Result> =>
  request(path, { method: 'POST', body: JSON.stringify(value) });

export const ask = <Method extends Read>(
  method: Method,
  params: MethodInput<Method>,
  signal?: AbortSignal,
): Promise<MethodResult<Method>> =>
  load(`bridge/${method}?params=${encodeURIComponent(JSON.stringify(params))}`, signal);

function throwUnreachable(cause: unknown): never {
  const isSilent = cause instanceof DOMException && cause.name === 'TimeoutError';
  throw new Unreachable(
    isSilent
      ? 'The console is not answering. It may be paused, or the connection to it lost.'
      : 'The console has stopped, or cannot be reached. If you ran `serverfs console`, run it again and open the new address.',
    { cause },
  );
}
