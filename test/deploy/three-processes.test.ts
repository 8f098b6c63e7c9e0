import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startAttachmentHost } from '../support/attachment-host.js';
import { scratch } from '../support/scratch.js';
import { startSidecarProcess } from '../support/sidecar-process.js';
import { startServer, startServerFs } from '../support/start-server.js';
import { codexEnvironment, readWithCodex } from './support/codex.js';

test('with server, Bridge and sidecar on one .env, an attachment lands in a workdir and Codex reads it', async () => {
  const root = scratch({
    'inbox/.keep': '',
    '.env': `
      WORKDIR_01_ALIAS=inbox
      WORKDIR_01_PATH=./inbox
      WORKDIR_01_READ_ONLY=false
      WORKDIR_01_AGENT_MODE=workspace-write
      WORKDIR_01_AGENT_RUNTIMES=codex
      SERVERFS_BINARY_TRANSFER_ENABLED=true
      SERVERFS_FILE_INGRESS_ENABLED=true
      SERVERFS_FILE_INGRESS_ALLOWED_HOSTS=files.test
      SERVERFS_AGENT_BRIDGE_ENABLED=true
      SERVERFS_AGENT_BRIDGE_HOST_SOCKET_DIR=./socket
      SERVERFS_LOG_LEVEL=DEBUG`,
  });
  const envFile = join(root, '.env');
  const content = `invoice ${randomUUID()}`;
  const host = await startAttachmentHost((_request, response) => response.end(content));

  const bridge = startServerFs(['bridge', '--env-file', envFile], {
    env: await codexEnvironment(),
  });
  const sidecar = await startSidecarProcess(envFile, host);
  const server = await startServer(['--env-file', envFile], {
    transport: 'http',
    env: { SERVERFS_FILE_INGRESS_URL: sidecar.url },
  });
  await bridge.waitForLog('startup');

  const { tools } = await server.client.listTools();
  expect(tools).toHaveLength(23);
  expect(tools.find(({ name }) => name === 'upload_binary_file')?._meta).toEqual({
    'openai/fileParams': ['file'],
  });

  await server.call('upload_binary_file', {
    workdir: 'inbox',
    path: 'invoice.txt',
    file: { download_url: 'https://files.test/a?sig=SECRET', file_id: 'SECRET', file_name: 'x' },
  });
  expect(readFileSync(join(root, 'inbox/invoice.txt'), 'utf8')).toBe(content);
  expect(await readWithCodex(server, 'inbox', 'invoice.txt')).toMatchObject({
    status: 'succeeded',
    final_response: expect.stringContaining(content),
  });

  const { exitCode, stderr } = await sidecar.stop();
  expect(exitCode).toBe(0);
  expect([stderr, ...server.lines, ...bridge.lines].join()).not.toMatch(/SECRET|files\.test/);
});
