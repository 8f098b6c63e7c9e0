import { readFileSync } from 'node:fs';
import type { IncomingMessage, RequestListener } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { listenOnLoopback } from './listen.js';
import { scratch } from './scratch.js';

/** The names on the host's certificate. `.test` is reserved and never resolves. */
export const ATTACHMENT_HOSTS = ['files.test', 'cdn.test'];

let identity: { key: string; cert: string } | undefined;

/** A TLS server on loopback, in the place of the one that holds ChatGPT's attachments. */
export async function startAttachmentHost(respond: RequestListener) {
  identity ??= makeIdentity();
  const requests: IncomingMessage[] = [];
  const server = createServer(identity, (request, response) => {
    requests.push(request);
    respond(request, response);
  });
  return { port: await listenOnLoopback(server), ca: identity.cert, requests };
}

function makeIdentity() {
  const cwd = scratch();
  const names = `subjectAltName=${ATTACHMENT_HOSTS.map((name) => `DNS:${name}`).join(',')}`;
  const key = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key';
  const request = `req -x509 ${key} -subj /CN=attachments -addext ${names} -out cert`;
  execaSync('openssl', request.split(' '), { cwd });
  const read = (name: string) => readFileSync(join(cwd, name), 'utf8');
  return { key: read('key'), cert: read('cert') };
}
