import type { RequestListener } from 'node:http';
import { fetchAttachment } from '../../ingress/client.js';
import type { Network } from '../../ingress/network.js';
import { createIngressServer } from '../../ingress/server.js';
import type { IngressSettings } from '../../settings/ingress.js';
import { ATTACHMENT_HOSTS, startAttachmentHost } from '../support/attachment-host.js';
import { listenOnLoopback } from '../support/listen.js';
import { loopbackNetwork } from '../support/loopback-network.js';

const SETTINGS: IngressSettings = {
  hosts: { allowedHosts: ATTACHMENT_HOSTS, allowOpenAiBlobs: false },
  maxBytes: 1000,
  maxRedirects: 3,
  fetchTimeoutMs: 60_000,
};

interface Options extends Partial<IngressSettings> {
  respond?: RequestListener;
  resolve?: Network['resolve'];
}

/** The whole path in one process: the server's client, the sidecar, and a TLS host behind it. */
export async function startSidecar({
  respond = (_request, response) => response.end('attachment'),
  resolve,
  ...settings
}: Options = {}) {
  const host = await startAttachmentHost(respond);
  const network = loopbackNetwork(host, resolve);
  const port = await listenOnLoopback(createIngressServer({ ...SETTINGS, ...settings }, network));
  const url = `http://127.0.0.1:${port}`;
  return {
    url,
    host,
    network,
    download: (
      downloadUrl = 'https://files.test/file',
      { maxBytes = 2 ** 30, signal = new AbortController().signal } = {},
    ) => fetchAttachment({ url, timeoutMs: 80_000 }, downloadUrl, maxBytes, signal),
  };
}

/** The code that a call fails with. */
export const codeOf = (call: Promise<unknown>) =>
  call.then(
    () => 'no error',
    (error) => error.code,
  );
