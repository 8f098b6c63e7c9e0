import { createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connectToPublicHost } from '../../ingress/connect.js';
import type { Network } from '../../ingress/network.js';
import { startAttachmentHost } from '../support/attachment-host.js';
import { listenOnLoopback } from '../support/listen.js';
import { loopbackNetwork, PUBLIC_ADDRESS } from '../support/loopback-network.js';
import { codeOf, startSidecar } from './sidecar.js';

test('one private answer among public ones refuses the host before anything is dialled', async () => {
  const { download, network } = await startSidecar({
    resolve: async () => [PUBLIC_ADDRESS, '10.0.0.1'],
  });
  expect(await codeOf(download())).toBe('FILE_INGRESS_ADDRESS_NOT_ALLOWED');
  expect(network.dialled).toEqual([]);
});

test('the address that was checked is the one dialled, whatever DNS would say next', async () => {
  const answers = [[PUBLIC_ADDRESS], ['127.0.0.1']];
  const { download, network } = await startSidecar({ resolve: async () => answers.shift()! });
  expect(String(await download())).toBe('attachment');
  expect(network).toMatchObject({ resolved: ['files.test'], dialled: [`${PUBLIC_ADDRESS}:443`] });
});

test.each([
  ['has no address', async () => []],
  ['fails to resolve', () => Promise.reject(new Error('ENOTFOUND'))],
])('a host that %s is a DNS failure', async (_case, resolve) => {
  const { download } = await startSidecar({ resolve });
  expect(await codeOf(download())).toBe('FILE_INGRESS_DNS_FAILED');
});

test('a look-up that never answers ends at the deadline', async () => {
  const { download } = await startSidecar({
    resolve: () => new Promise(() => {}),
    fetchTimeoutMs: 50,
  });
  expect(await codeOf(download())).toBe('FILE_INGRESS_UPSTREAM_FAILED');
});

test('a certificate for another name is refused, even with NODE_TLS_REJECT_UNAUTHORIZED=0', async () => {
  vi.stubEnv('NODE_TLS_REJECT_UNAUTHORIZED', '0');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { download, host, network } = await startSidecar({
    hosts: { allowedHosts: ['other.test'], allowOpenAiBlobs: false },
  });
  expect(await codeOf(download('https://other.test/file'))).toBe('FILE_INGRESS_UPSTREAM_FAILED');
  expect(network.dialled).toHaveLength(1);
  expect(host.requests).toEqual([]);
});

test('addresses that hang up or stay silent give way to the next', async () => {
  const host = await startAttachmentHost(() => {});
  const ports = {
    '11.0.0.1': await listenOnLoopback(createServer((socket) => socket.destroy())),
    '11.0.0.2': await listenOnLoopback(createServer()),
    '11.0.0.3': host.port,
  };
  const network: Network = {
    resolve: async () => Object.keys(ports),
    connect: (options) => loopbackNetwork({ ...host, port: ports[options.host!] }).connect(options),
  };
  const deadline = { timeoutMs: 9000, signal: new AbortController().signal };
  const socket = await connectToPublicHost(network, 'files.test', deadline);
  expect(socket.remotePort).toBe(host.port);
  socket.destroy();
});
