import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { unknownVariableNotices } from '../../settings/variables.js';
import { scratch } from '../support/scratch.js';
import { bridgeSettings, serveSettings } from './read.js';

test.each([
  ['a slip of the keys', 'SERVERFS_EXTRA_DENY_GLOB'],
  ['one in a slot', 'WORKDIR_01_READONLY'],
  ["a slot's setting given globally", 'SERVERFS_READ_ONLY'],
  ['a global setting given to a slot', 'WORKDIR_01_LOG_LEVEL'],
])('%s gets a notice with its name and not its value', (_, name) => {
  const dirs = [scratch()];
  const env = { [name]: 'secret' };
  const expected = [`${name} has no effect: ServerFS has no such setting. Check its spelling.`];
  expect(serveSettings({ dirs }, env).notices).toEqual(expected);
  expect(serveSettings({ dirs, agents: 'codex' }, env).notices).toEqual(expected);
  expect(bridgeSettings({ dirs, agents: 'codex' }, env).notices).toEqual(expected);
});

test('a setting without its prefix gets a notice with the name that works', () => {
  expect(unknownVariableNotices({ AGENT_SETUP_COMMAND: 'npm ci', LOG_LEVEL: 'debug' })).toEqual([
    expect.stringContaining('Write SERVERFS_AGENT_SETUP_COMMAND'),
  ]);
});

test("an empty variable and another program's get none", () => {
  expect(unknownVariableNotices({ SERVERFS_NOTHING: ' ', WORKDIR: '/app', TZ: 'UTC' })).toEqual([]);
});

test.each(['.env.example', 'compose.yml', 'compose.agent.yml'])(
  'every variable in %s is known',
  (file) => {
    const text = readFileSync(new URL(`../../${file}`, import.meta.url), 'utf8');
    const names = text.match(/\b(?:SERVERFS|WORKDIR_\d+)_[A-Z_]+/g)!;
    expect(unknownVariableNotices(Object.fromEntries(names.map((name) => [name, '1'])))).toEqual(
      [],
    );
  },
);
