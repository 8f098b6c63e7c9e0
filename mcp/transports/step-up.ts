import type { AuthInfo } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { Log } from '../../contract/log.js';
import type { Caller, OAuthServer } from '../../contract/oauth.js';
import { findLacking, mayUse, RESOURCES, refuseScope } from '../scopes.js';
import type { ScopedTool } from '../tool.js';

export interface OAuthAccess {
  readonly server: OAuthServer;
  readonly tools: readonly ScopedTool[];
}

/** The SDK carries this from the HTTP request to the server that answers it. */
export const toAuthInfo = (caller: Caller): AuthInfo => ({
  token: '',
  clientId: caller.clientId,
  scopes: [...caller.scopes],
  extra: { caller },
});

export const callerOf = (info: AuthInfo | undefined): Caller | undefined =>
  info?.extra?.caller as Caller | undefined;

const message = z.object({
  id: z.union([z.string(), z.number()]),
  method: z.enum(['tools/call', 'resources/read']),
  params: z.object({ name: z.string().optional(), arguments: z.looseObject({}).optional() }),
});

/**
 * The HTTP 403 that makes a client ask the owner for one more scope, if this request needs that.
 * It only prompts: the handlers in `server.ts` refuse whatever a token does not cover.
 */
export async function askForScope(
  request: Request,
  caller: Caller,
  tools: readonly ScopedTool[],
  log: Log,
): Promise<Response | undefined> {
  const body: unknown = await request
    .clone()
    .json()
    .catch(() => undefined);
  const { data } = message.safeParse(body);
  if (!data) return undefined;
  const isCall = data.method === 'tools/call';
  const tool = isCall ? tools.find(({ name }) => name === data.params.name) : undefined;
  const wanted = isCall ? tool && findLacking(caller, tool, data.params.arguments) : RESOURCES;
  if (!wanted || mayUse(caller, wanted)) return undefined;
  const challenge = wanted.scopes?.map((scope) => caller.challengeFor(scope)).find(Boolean);
  // A call that gets no 403 is refused in its result, which tells the model what to do.
  if (!challenge || (isCall && !caller.tryChallenge())) return undefined;

  const error = {
    code: -32_000,
    message: refuseScope(caller, log, tool && { ...tool, ...wanted }).message,
  };
  return Response.json(
    { jsonrpc: '2.0', id: data.id, error },
    { status: 403, headers: { 'www-authenticate': challenge } },
  );
}
