import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { script, startModelEndpoint } from '../support/model-endpoint.js';
import { createProviders } from '../support/providers.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';

/** A module hook that appends the address of each module that Node loads to the file `LOADED`. */
const HOOK = `
import { appendFileSync } from 'node:fs';
export function load(url, context, next) {
  appendFileSync(process.env.LOADED, url + '\\n');
  return next(url, context);
}`;
const PRELOAD = `
import { appendFileSync } from 'node:fs';
import { createRequire, register } from 'node:module';
register('./hook.mjs', import.meta.url);
const required = createRequire(import.meta.url).cache;
process.on('exit', () => appendFileSync(process.env.LOADED, Object.keys(required).join('\\n')));`;
const BREAK_HASHES = `require('node:crypto').hash = () => null.fail;`;

/** The sources that the build put into a loaded file, or the file itself if it is not the build's. */
function sourcesOf(url: string) {
  const root = new URL('../../', import.meta.url);
  if (!url.startsWith(`${root.href}dist/`)) return [url];
  const chunks = JSON.parse(readFileSync(new URL('dist/build/chunks.json', root), 'utf8'));
  return Object.keys(chunks[url.slice(root.href.length)].inputs);
}

/** The sources that a server with these flags has loaded once it has answered one call. */
async function loadedBy(flags: string[], tool: string, args: Record<string, unknown> = {}) {
  const probe = scratch({ 'hook.mjs': HOOK, 'preload.mjs': PRELOAD });
  const LOADED = join(probe, 'loaded');
  const options = { env: { LOADED }, nodeArgs: ['--import', join(probe, 'preload.mjs')] };
  const server = await startServer([`docs=${scratch()}`, ...flags], options);
  await server.call(tool, args);
  await server.close();
  return readFileSync(LOADED, 'utf8').split('\n').flatMap(sourcesOf).join('\n');
}

test('a files-only server loads no XState, SQLite, OAuth, adapter or provider SDK', async () => {
  const file = { workdir: 'docs', pattern: '*' };
  const loaded = await loadedBy(['--write', '--binary', '--extras'], 'find_files', file);
  // One bundled package and one required, so both ways of loading are seen.
  expect(loaded).toMatch(/node_modules\/zod\/.*node_modules\/koffi\//s);
  expect(loaded).not.toMatch(
    /xstate|sqlite|agent-sdk|agentclientprotocol|@typesafe-ai|oidc-provider|^(?:actors|bridge|machines|oauth|persistence)\//m,
  );
  const ofRuntimes = loaded.match(/(?<=^runtimes\/).*/gm) ?? [];
  expect(ofRuntimes.filter((file) => !/(?:definition|about)\.ts$/.test(file))).toEqual([
    'registry.ts',
    'acp/homes.ts',
    'trusted-path.ts',
  ]);
});

test('a server loads the ACP adapter and its SDK only if it names such an agent', async () => {
  const acpWith = async (agents: string) => {
    const flags = ['--agents', agents, '--state-dir', scratch()];
    const loaded = await loadedBy(flags, 'list_agent_runtimes');
    return new Set(loaded.match(/agentclientprotocol|^runtimes\/acp\/adapter\.ts/gm));
  };
  expect(await acpWith('codex')).toEqual(new Set());
  expect(await acpWith('qwen')).toEqual(
    new Set(['agentclientprotocol', 'runtimes/acp/adapter.ts']),
  );
});

test('a missing agent gets one plain line with the remedy, and the server keeps serving', async () => {
  const env = { SERVERFS_CODEX_BIN: '/nonexistent/codex' };
  const server = await startServer([`docs=${scratch()}`, '--agents', 'codex'], { env });
  const line = await server.waitForLine(/^serverfs: /);
  const { runtimes } = await server.call('list_agent_runtimes');
  expect(line).toContain(runtimes[0].detail);
  expect(line).toContain('SERVERFS_CODEX_BIN');
  expect(await server.call('list_directory', { workdir: 'docs' })).toMatchObject({ entries: [] });

  server.child.stdin.end();
  expect(await server.exited).toEqual({ code: 0, signal: null });
  expect(server.lines.filter((text) => !text.startsWith('{'))).toEqual([line]);
});

test.each([
  ['SIGTERM', 'stdio'],
  ['SIGINT', 'http'],
] as const)(
  '%s stops the hosted Bridge first, so a call waiting on %s hears of it',
  async (signal, transport) => {
    const endpoint = await startModelEndpoint();
    onTestFinished(() => endpoint.close());
    const { env } = createProviders(scratch(), endpoint);
    const server = await startServer([`app=${scratch()}`, '--write', '--agents', 'codex'], {
      env,
      transport,
    });

    const gate = endpoint.gate();
    const args = { runtime: 'codex', workdir: 'app', prompt: script(gate.step), wait_seconds: 45 };
    const submitted = server.call('submit_agent_task', args);
    await gate.reached;
    server.child.kill(signal);
    expect((await submitted).task).toMatchObject({
      status: 'interrupted',
      error_code: 'BRIDGE_SHUTDOWN',
    });
    expect(await server.exited).toEqual({ code: 0, signal: null });
  },
);

test('an unexpected error is logged with its place in the source, not in the bundle', async () => {
  const probe = scratch({ 'break.cjs': BREAK_HASHES });
  const nodeArgs = ['--require', join(probe, 'break.cjs')];
  const server = await startServer([`docs=${scratch()}`], { nodeArgs });
  const failure = await server.fail('stat_file', { workdir: 'docs', path: '' });
  expect(failure.code).toBe('INTERNAL_ERROR');

  const source = readFileSync(new URL('../../files/revision.ts', import.meta.url), 'utf8');
  const line = source.split('\n').findIndex((text) => text.includes("hash('")) + 1;
  const record = JSON.parse(await server.waitForLine(/"internal_error"/));
  expect(record.at).toContain(`files/revision.ts:${line}`);
});
