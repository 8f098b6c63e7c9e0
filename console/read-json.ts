import type { IncomingMessage } from 'node:http';
import { ServerFsError } from '../contract/errors.js';
import { readBody } from '../ingress/read-body.js';

const MAX_BYTES = 256 * 1024;

export async function readJson(request: IncomingMessage): Promise<unknown> {
  const body = await readBody(request, MAX_BYTES);
  if (!body) throw new ServerFsError('INVALID_REQUEST', `send at most ${MAX_BYTES} bytes.`);
  return JSON.parse(body.toString());
}
