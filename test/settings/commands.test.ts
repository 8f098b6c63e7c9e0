import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { bridgeSettings, serveSettings } from './read.js';

const wordsOf = (line: string) =>
  serveSettings({
    dirs: [scratch()],
    write: true,
    command: [`x=${line}`],
  }).server.workdirs[0]!.commands.get('x');

test.each([
  ['npm test', ['npm', 'test'], false],
  ['  npm  test --  ...  ', ['npm', 'test', '--'], true],
  ['go test ./...', ['go', 'test', './...'], false],
  [`git commit -m "a b" 'c $d' e\\ f`, ['git', 'commit', '-m', 'a b', 'c $d', 'e f'], false],
  [`sh -c 'a && b > "c"'`, ['sh', '-c', 'a && b > "c"'], false],
  ['~/bin/check A=1', [`${homedir()}/bin/check`, 'A=1'], false],
])('the line %s is split as a shell would split it', (line, words, takesArgs) => {
  expect(wordsOf(line)).toEqual({ words, takesArgs });
});

test.each([
  ...['a && b', 'a | b', 'a > b', 'rm *.o', 'a $B', 'a "$B"', 'a `b`', 'CI=1 a', 'a\nb', ''].map(
    (line) => [line, 'without a shell'],
  ),
  ['a "b', 'not closed'],
  ['a “b c”', 'plain quotes'],
])('the line %j is refused, since it would not mean what it seems to', (line, cause) => {
  expect(() => wordsOf(line)).toThrow(cause);
});

test("a workdir's own command wins over the global one, and a read-only workdir has none", () => {
  const { server, hostedBridge, notices } = serveSettings(
    {},
    {
      SERVERFS_COMMAND_TEST: 'make test',
      SERVERFS_COMMAND_TYPE_CHECK: 'tsc',
      WORKDIR_01_ALIAS: 'app',
      WORKDIR_01_PATH: scratch(),
      WORKDIR_01_READ_ONLY: 'false',
      WORKDIR_01_COMMAND_TEST: 'npm test',
      WORKDIR_02_ALIAS: 'docs',
      WORKDIR_02_PATH: scratch(),
    },
  );
  expect(server.workdirs.map(({ commands }) => Object.fromEntries(commands))).toMatchObject([
    { test: { words: ['npm', 'test'] }, type_check: { words: ['tsc'] } },
    {},
  ]);
  expect([server.workdirs[1]!.commands.size, hostedBridge?.runtimes, notices]).toEqual([0, {}, []]);
});

test('a JSON config names commands for each workdir', () => {
  const entry = { slot: 1, alias: 'app', host_path: scratch(), read_only: false };
  const config = JSON.stringify({ workdirs: [{ ...entry, commands: { test: 'npm test' } }] });
  const { bridge } = bridgeSettings({ config: join(scratch({ 'c.json': config }), 'c.json') });
  expect(bridge.workdirs[0]!.commands.get('test')?.words).toEqual(['npm', 'test']);
});

test.each([
  [{ command: ['npm test'], write: true }, 'NAME=LINE'],
  [{ command: ['my test=npm test'], write: true }, 'the name in --command'],
  [{ command: ['test=npm test'] }, '--write'],
])('%j is refused', (flags, cause) => {
  expect(() => serveSettings({ dirs: [scratch()], ...flags })).toThrow(cause);
});
