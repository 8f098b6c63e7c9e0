import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { expectParsersWork, PARSED_FILES } from '../documents/expect-parsers.js';
import { createRepository } from '../git/fixture.js';
import { connectOverHttp, toolCaller } from '../support/mcp-client.js';
import { scratch } from '../support/scratch.js';
import { INSTALL_TIMEOUT_MS } from './support/checkout.js';
import { codexEnvironment, readWithCodex } from './support/codex.js';
import { renderCompose, TUNNEL, WITH_AGENTS, WITH_INGRESS } from './support/compose.js';
import { composeProject } from './support/container.js';
import { buildImage, type Image } from './support/image.js';
import { install, pack } from './support/install.js';

const buildFolder = mkdtempSync(join(tmpdir(), 'serverfs-image-'));
let image: Image;

beforeAll(async () => {
  image = await buildImage(buildFolder);
}, INSTALL_TIMEOUT_MS);

afterAll(() => rmSync(buildFolder, { recursive: true, force: true }));

/** Starts our rendered services, and connects a client where the tunnel would. */
async function up({ server, sidecar, tunnel }: Awaited<ReturnType<typeof renderCompose>>) {
  const project = composeProject(image);
  if (sidecar) await project.start(sidecar, 8081);
  await project.start(server, 8000, [8081]);
  const { MCP_SERVER_URL, MCP_EXTRA_HEADERS } = tunnel.environment;
  const url = await project.tunnelTo(MCP_SERVER_URL);
  expect((await fetch(url, { method: 'POST' })).status).toBe(401);
  const client = await connectOverHttp(url, MCP_EXTRA_HEADERS.split(' ').at(-1));
  onTestFinished(() => client.close());
  return { client, ...toolCaller(client) };
}

/** Installed anew, since the checkout's SQLite may have been built for another Node than this one. */
async function startInstalledBridge(envFile: string) {
  const serverfs = await install((await pack()).tarball, 'serverfs');
  const options = { env: await codexEnvironment(), extendEnv: false, reject: false };
  const bridge = execa(serverfs, ['bridge', '--env-file', envFile], options);
  onTestFinished(async () => {
    bridge.kill();
    await bridge;
  });
  expect(String(await once(bridge.stderr, 'data'))).toContain('bridge_listening');
}

test("the image is not root's, and holds no source, compiler or agent", () => {
  expect(image.user).toBe('10001:10001');
  const packages = ['typescript', 'better-sqlite3-node20'];
  const scopes = ['@openai/codex', '@anthropic-ai/claude-agent-sdk', '@qoder-ai/qoder-agent-sdk'];
  const unwanted = [
    'cli',
    'dist/node_modules',
    ...[...packages, ...scopes].map((name) => `node_modules/${name}`),
  ];
  expect(unwanted.filter((path) => existsSync(join(image.root, 'app', path)))).toEqual([]);
});

test('the server finds its mounts, and writes only in the workdir that allows it', async () => {
  const [docs, code] = [scratch({ 'guide.md': 'find me\n' }), scratch()];
  const tools = await up(
    await renderCompose(`${TUNNEL}
      WORKDIR_01_ALIAS=docs
      WORKDIR_01_PATH=${docs}
      WORKDIR_16_ALIAS=code
      WORKDIR_16_PATH=${code}
      WORKDIR_16_READ_ONLY=false`),
  );
  expect((await tools.client.listTools()).tools).toHaveLength(11);
  expect(await tools.call('search_text', { workdir: 'docs', query: 'find me' })).toMatchObject({
    matches: [{ path: 'guide.md' }],
  });

  const file = { path: 'new.txt', content: 'text' };
  await tools.call('create_text_file', { workdir: 'code', ...file });
  expect(readFileSync(join(code, 'new.txt'), 'utf8')).toBe('text');
  expect(await tools.fail('create_text_file', { workdir: 'docs', ...file })).toMatchObject({
    code: 'WORKDIR_READ_ONLY',
  });
});

test('documents are read, and pictures shown', async () => {
  const project = await renderCompose(`${TUNNEL}
    SERVERFS_EXTRA_TOOLS=true
    SERVERFS_BINARY_TRANSFER_ENABLED=true
    WORKDIR_01_ALIAS=papers
    WORKDIR_01_PATH=${scratch(PARSED_FILES)}`);
  await expectParsersWork(await up(project), 'papers');
});

test('git reads a read-only mount, and commits as the identity in the repository', async () => {
  expect(image.packages).toContain('git');
  const { root, git, write } = createRepository({ a: 'old\n' });
  git('config', 'user.name', 'Tester');
  git('config', 'user.email', 'tester@example.com');
  write({ b: 'new\n' });
  const tools = await up(
    await renderCompose(`${TUNNEL}
      SERVERFS_GIT=true
      WORKDIR_01_ALIAS=view
      WORKDIR_01_PATH=${root}
      WORKDIR_02_ALIAS=code
      WORKDIR_02_PATH=${root}
      WORKDIR_02_READ_ONLY=false`),
  );
  const { patch } = await tools.call('inspect_git', { workdir: 'view', view: 'diff' });
  expect(patch).toContain('+new');
  await tools.call('commit_changes', { workdir: 'code', paths: ['b'], message: 'Add b' });
  expect(git('log', '-1', '--format=%an: %s')).toBe('Tester: Add b\n');
});

test('a slot with a folder but no alias stops the server, which names the variable', async () => {
  const project = await renderCompose(`${TUNNEL}WORKDIR_03_PATH=${scratch()}`);
  await expect(up(project)).rejects.toThrow(/startup_failed.*WORKDIR_03_ALIAS/);
});

test('with the profile and the overlay, the server reaches the sidecar and a Bridge on the host', {
  timeout: INSTALL_TIMEOUT_MS,
}, async () => {
  const host = scratch({ 'code/.keep': '' });
  const project = await renderCompose(
    `${TUNNEL}
      WORKDIR_02_ALIAS=code
      WORKDIR_02_PATH=${host}/code
      WORKDIR_02_READ_ONLY=false
      WORKDIR_02_AGENT_MODE=workspace-write
      WORKDIR_02_AGENT_RUNTIMES=codex
      SERVERFS_BINARY_TRANSFER_ENABLED=true
      SERVERFS_FILE_INGRESS_ENABLED=true
      SERVERFS_FILE_INGRESS_ALLOW_OPENAI_BLOB_HOSTS=true
      SERVERFS_AGENT_BRIDGE_HOST_SOCKET_DIR=${host}/socket`,
    [...WITH_AGENTS, ...WITH_INGRESS],
  );
  await startInstalledBridge(join(project.folder, '.env'));
  const tools = await up(project);
  expect((await tools.client.listTools()).tools).toHaveLength(23);

  // Only the sidecar gives this code, and this URL could take it nowhere.
  const file = { download_url: 'not a URL', file_id: 'file-1' };
  const refused = await tools.fail('upload_binary_file', { workdir: 'code', path: 'a', file });
  expect(refused.code).toBe('FILE_INGRESS_URL_NOT_ALLOWED');

  await tools.call('create_text_file', {
    workdir: 'code',
    path: 'a',
    content: 'from the container',
  });
  expect(await readWithCodex(tools, 'code', 'a')).toMatchObject({
    status: 'succeeded',
    final_response: expect.stringContaining('from the container'),
  });
});
