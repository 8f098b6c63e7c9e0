import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { jsonSecondsAsMs } from '../../contract/settings/json-values.js';
import { secondsAsMs } from '../../contract/settings/values.js';
import { ALL_SETTINGS, SETTING_SECTIONS } from '../../settings/all-settings.js';
import { readBridgeConfig } from '../../settings/bridge-config.js';
import { readSetting, variableNames } from '../../settings/read-setting.js';
import { unknownVariableNotices } from '../../settings/variables.js';
import { scratch } from '../support/scratch.js';
import { refusal } from './read.js';

test('every row in settings/table/ is in a section, so it is known and documented', async () => {
  const folder = join(import.meta.dirname, '../../settings/table');
  const modules = await Promise.all(readdirSync(folder).map((file) => import(join(folder, file))));
  const rows = modules
    .flatMap((module) => Object.values<object>(module))
    .flatMap((table) => Object.values(table))
    .filter((row) => row.schema);
  expect(rows).not.toEqual([]);
  expect(rows.filter((row) => !ALL_SETTINGS.includes(row))).toEqual([]);
});

test('no two rows have the same variable or JSON key', () => {
  const names = ALL_SETTINGS.flatMap((row) => [
    ...variableNames(row, 1),
    ...(row.json ? [row.json.key] : []),
  ]);
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test('every default is a value that its schema accepts', () => {
  for (const row of ALL_SETTINGS.filter((each) => each.default !== undefined)) {
    expect(readSetting(row, { env: {} }), row.name).toBeDefined();
  }
});

test('Compose passes on every variable that its server can use', () => {
  const mentioned = ['compose.yml', 'compose.agent.yml'].flatMap(
    (file) => readFileSync(new URL(`../../${file}`, import.meta.url), 'utf8').match(/\w+/g) ?? [],
  );
  const { slots, workdirs, server } = SETTING_SECTIONS;
  const names = [...slots, ...workdirs, ...server].flatMap((row) => variableNames(row, 1));
  // In Compose the server has no public address, and no key of the owner's from the host.
  expect(names.filter((name) => !mentioned.includes(name) && !name.includes('<NAME>'))).toEqual([
    'SERVERFS_CARDS_AS_OWNER',
    'SERVERFS_PUBLIC_URL',
  ]);
});

describe('a new row', () => {
  const row = {
    name: 'PAUSE_SECONDS',
    schema: secondsAsMs,
    json: { key: 'pause.seconds', schema: jsonSecondsAsMs },
    default: 1,
    text: 'How long to pause',
  };
  const readConfig = (content: object) =>
    readBridgeConfig(join(scratch({ 'c.json': JSON.stringify(content) }), 'c.json'), [row]);

  test('is read from its variable, else from the JSON config, else from its default', () => {
    const json = readConfig({ pause: { seconds: 2 } });
    expect(readSetting(row, { env: { SERVERFS_PAUSE_SECONDS: ' 3 ' }, json })).toBe(3000);
    expect(readSetting(row, { env: { SERVERFS_PAUSE_SECONDS: '' }, json })).toBe(2000);
    expect(readSetting(row, { env: {}, json: readConfig({ pause: { seconds: null } }) })).toBe(
      1000,
    );
  });

  test('refuses a wrong value under the name that the user wrote', () => {
    expect(refusal(() => readSetting(row, { env: { SERVERFS_PAUSE_SECONDS: 'x' } }))).toMatch(
      /^SERVERFS_PAUSE_SECONDS must be a number/,
    );
    expect(refusal(() => readConfig({ pause: { seconds: '2' } }))).toMatch(
      /pause\.seconds: .*expected number/,
    );
    expect(refusal(() => readConfig({ pause: { second: 2 } }))).toMatch(/pause: Unrecognized key/);
  });

  test.each([
    ['global', 2000, ['WORKDIR_07_PAUSE_SECONDS']],
    ['workdir', 3000, ['SERVERFS_PAUSE_SECONDS']],
    ['inherited', 3000, []],
  ] as const)(
    'with the scope %s reads and knows only the variables of that scope',
    (scope, value, unknown) => {
      const env = { SERVERFS_PAUSE_SECONDS: '2', WORKDIR_07_PAUSE_SECONDS: '3' };
      expect(readSetting({ ...row, scope }, { env, slot: 7 })).toBe(value);
      const notices = unknownVariableNotices(env, [{ ...row, scope }]);
      expect(notices.map((notice) => notice.split(' ')[0])).toEqual(unknown);
    },
  );
});
