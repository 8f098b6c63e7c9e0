import type { TypeSafeClient } from '@typesafe-ai/sdk';
import { ZodError, z } from 'zod';
import type { Log, LogFields } from '../../contract/log.js';
import type { JevSettings } from '../../settings/settings.js';
import { type JevReply, parseReply, type Questions } from './jev-reply.js';
import { redact } from './redact.js';

/** The questions were written for this model. */
const PINNED_MODEL = 'jev-1.13.0';
/** Takes over when TypeSafe no longer serves the pinned one. */
const NEWEST_MODEL = 'jev-latest';
/** The SDK has no error for an unknown model, so any status that could mean one counts. */
const unknownModel = z.object({ status: z.literal([400, 404, 410, 422]) });
const ATTEMPT_MS = 5000;
/** For both attempts and the pause between them. The SDK has no such limit of its own. */
const TOTAL_MS = 8000;
const MAX_REPLY_BYTES = 262_144;

export interface JevRequest<Q extends Questions> {
  /** Names the advisor in the log. */
  readonly advisor: 'model' | 'preflight' | 'approval';
  /** Redacted before it is sent. */
  readonly state: object;
  /** Sent as they are, so they hold only our own words. */
  readonly questions: Q;
  readonly signal?: AbortSignal | undefined;
}

/** Never rejects: any trouble is logged, and gives `undefined`. */
export type AskJev = <Q extends Questions>(
  request: JevRequest<Q>,
) => Promise<JevReply<Q> | undefined>;

/** The only way to Jev. The SDK is loaded by the first request. */
export function createJevClient(settings: JevSettings, log: Log): AskJev {
  let loading: Promise<TypeSafeClient> | undefined;
  let model = PINNED_MODEL;

  async function askServedModel(send: (model: string) => Promise<unknown>): Promise<unknown> {
    const asked = model;
    try {
      return await send(asked);
    } catch (error) {
      if (asked === NEWEST_MODEL || !unknownModel.safeParse(error).success) throw error;
      const body = await send(NEWEST_MODEL);
      model = NEWEST_MODEL;
      log.warn('jev_model_replaced', { from: asked, to: model });
      return body;
    }
  }

  return async ({ advisor, state, questions, signal }) => {
    // Not AbortSignal.timeout: Node 20 may collect one that only AbortSignal.any refers to.
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), TOTAL_MS);
    try {
      loading ??= loadClient(settings);
      const client = await loading;
      const request = { state: redact(state), questions };
      const options = {
        signal: signal ? AbortSignal.any([signal, deadline.signal]) : deadline.signal,
      };
      const body = await askServedModel((name) =>
        client.systemOne({ ...request, model: name }, options),
      );
      return parseReply(questions, body);
    } catch (error) {
      const cause = deadline.signal.aborted ? { reason: 'timeout' } : describeFailure(error);
      if (!signal?.aborted) log.warn('jev_unavailable', { advisor, ...cause });
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  };
}

async function loadClient({ apiKey, baseUrl }: JevSettings): Promise<TypeSafeClient> {
  const { TypeSafeClient } = await import('@typesafe-ai/sdk');
  // The SDK reads the first four options from TYPESAFE_* variables unless they are given here.
  return new TypeSafeClient({
    apiKey,
    baseURL: baseUrl,
    defaultModel: PINNED_MODEL,
    logLevel: 'off',
    timeout: ATTEMPT_MS,
    retry: { maxRetries: 1 },
    fetch: fetchBounded,
  });
}

/** The SDK's own fetch keeps a reply of any size, and resends the prompt after a redirect. */
async function fetchBounded(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, { ...init, redirect: 'manual' });
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > MAX_REPLY_BYTES) throw new RangeError('the reply is too large');
    chunks.push(chunk);
  }
  return new Response(size > 0 ? Buffer.concat(chunks) : null, response);
}

/** Never the error's message, which may quote the key or the request. */
function describeFailure(error: unknown): LogFields {
  if (error instanceof ZodError) return { reason: 'invalid_reply' };
  if (error instanceof Error && 'status' in error)
    return { reason: 'refused', http_status: error.status };
  return { reason: 'no_reply' };
}
