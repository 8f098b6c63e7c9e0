import { once } from 'node:events';
import http, { type IncomingMessage, type RequestOptions } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { messageOf, systemCodeOf } from '../../../contract/errors.js';
import { parseJson } from '../../../wire/json.js';
import type { Finding } from '../finding.js';

/** One step of the chat's way in. */
export interface Step {
  readonly check: string;
  /** Says what it saw, or throws what went wrong. A fault with a remedy of its own is returned. */
  readonly run: () => string | Promise<string | Finding>;
  readonly remedy: string;
  /** Whether it only looks at files, and so can be taken before the services have started. */
  readonly isOffline?: boolean;
  readonly onlyWarns?: boolean;
}

export interface Reply {
  readonly url: string;
  readonly status: number | undefined;
  readonly headers: IncomingMessage['headers'];
  readonly body: string;
}

const TIMEOUT_MS = 15_000;

/** Follows no redirect, so that a key goes only where it was meant to. */
export async function send(
  url: string,
  options: RequestOptions = {},
  body?: string,
): Promise<Reply> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const request = (url.startsWith('https:') ? https : http).request(url, { ...options, signal });
    const [response] = (await once(request.end(body), 'response')) as [IncomingMessage];
    return {
      url,
      status: response.statusCode,
      headers: response.headers,
      body: await text(response),
    };
  } catch (error) {
    const cause = signal.aborted ? 'timed out' : (systemCodeOf(error) ?? messageOf(error));
    throw new Error(`${options.socketPath ?? url} cannot be reached (${cause}).`, { cause: error });
  }
}

/** The reply's JSON, which may have come as one server-sent event. */
export function read<T>({ url, status, body }: Reply, schema: z.ZodType<T>, wanted: string): T {
  const value = parseJson(schema, /^data: (.+)$/m.exec(body)?.[1] ?? body);
  if (value !== undefined) return value;
  throw new Error(`${url} answers with status ${status}, and not with ${wanted}.`);
}

export const askForTools = (url: string, key?: string): Promise<Reply> =>
  send(
    url,
    {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        ...(key !== undefined && { authorization: `Bearer ${key}` }),
      },
    },
    JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' }),
  );

const toolList = z.object({ result: z.object({ tools: z.array(z.object({ name: z.string() })) }) });

export async function listTools(url: string, key: string | undefined): Promise<string> {
  const reply = await askForTools(url, key);
  if (reply.status === 401) throw new Error(`${url} refuses the key of these settings.`);
  return `${url} lists ${read(reply, toolList, 'a list of tools').result.tools.length} tools`;
}
