import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { RUNTIME_NAMES } from '../../runtimes/registry.js';
import { scratch } from '../support/scratch.js';
import { runServerFs } from '../support/start-server.js';

const beforeMain = (code: string) => ({ nodeArgs: ['--import', `data:text/javascript,${code}`] });

test('--version is that of the package', async () => {
  const { version } = JSON.parse(
    readFileSync(new URL('../../package.json', import.meta.url), 'utf8'),
  );
  expect(await runServerFs(['--version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
});

test('--help shows the flags of the default command, and examples', async () => {
  const { code, stdout } = await runServerFs(['--help']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/--agents <names>.*--state-dir <dir>.*Examples:\n {2}serverfs /s);
});

test.each([
  [['/nonexistent'], {}, 'DIR: /nonexistent does not exist.'],
  [['/no\u001B[2Jne'], {}, 'DIR: /no\\u001b[2Jne does not exist.'],
  [['.', '--state-dir', '/dev/null/state'], {}, '--state-dir: /dev/null is not a folder.'],
  [
    ['.'],
    { SERVERFS_AGENT_BRIDGE_STATE_DIR: '/dev/null' },
    'SERVERFS_AGENT_BRIDGE_STATE_DIR: /dev/null is not a folder.',
  ],
  [['.', '--wirte'], {}, "unknown option '--wirte' (Did you mean --write?)"],
  [
    ['.', '--agents', 'unknown'],
    {},
    `--agents must be one of ${RUNTIME_NAMES.join(', ')}, not "unknown". To add an ACP agent of that name, set SERVERFS_ACP_UNKNOWN_COMMAND.`,
  ],
  [
    ['.'],
    { SERVERFS_ALLOW_HIDDEN: 'ja' },
    'SERVERFS_ALLOW_HIDDEN must be true or false, not "ja".',
  ],
])('%j with %j exits 2 with exactly one line', async (args, env, line) => {
  expect(await runServerFs(args, { env })).toMatchObject({
    code: 2,
    stdout: '',
    lines: [`serverfs: ${line}`],
  });
});

test('with workdirs from the environment, a bad setting is also a startup_failed event', async () => {
  const { code, lines, logs } = await runServerFs([], { env: { WORKDIR_04_ALIAS: '4' } });
  expect(code).toBe(2);
  expect(logs).toMatchObject([{ level: 'ERROR', event: 'startup_failed' }]);
  expect(lines.slice(1)).toEqual([expect.stringMatching(/^serverfs: WORKDIR_04_ALIAS must be/)]);
});

test('a state folder on a file system that makes no folders is refused', async () => {
  const args = [scratch(), '--agents', 'codex', '--state-dir', '/proc/serverfs/state'];
  expect(await runServerFs(args)).toMatchObject({
    code: 1,
    lines: [expect.stringMatching(/^serverfs: STATE_UNUSABLE: \/proc\/serverfs\/state must be/)],
  });
});

test('a port that is taken is named', async () => {
  const other = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void other.close());
  await once(other, 'listening');
  const { port } = other.address() as { port: number };
  expect(await runServerFs([scratch(), '--http', `${port}`])).toMatchObject({
    code: 2,
    lines: [`serverfs: --http 127.0.0.1:${port}: another program uses this port.`],
  });
});

test('on another system it says that it needs Linux', async () => {
  const macOs = beforeMain("Object.defineProperty(process, 'platform', { value: 'darwin' })");
  expect(await runServerFs(['.'], macOs)).toMatchObject({
    code: 1,
    lines: [expect.stringContaining('only on Linux')],
  });
});

test('an exception that nobody catches is one line, not a stack trace', async () => {
  const faulty = beforeMain("process.once('beforeExit', () => { throw new Error('a bug') })");
  expect(await runServerFs(['--version'], faulty)).toMatchObject({
    code: 1,
    lines: ['serverfs: a bug'],
  });
});
