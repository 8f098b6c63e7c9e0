import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Flags } from '../../settings/flags.js';
import { scratch } from '../support/scratch.js';
import { refusal, serveSettings } from './read.js';

const reservedIn = (home: string, flags: Flags, env = {}) =>
  serveSettings({ dirs: ['~/work'], ...flags }, { HOME: home, ...env }).server.workdirs[0]
    ?.reservedPaths;

const home = () => scratch({ 'work/sub/file': '', 'work/settings.txt': '' });

test('the state folder is reserved before it exists, even with agents off', () => {
  expect(reservedIn(home(), { dirs: ['~'] })).toEqual(['.local/state/serverfs']);
});

test('a state folder that only shares a prefix with the workdir is not', () => {
  expect(reservedIn(home(), { stateDir: '~/work-state' })).toEqual([]);
});

test.each([
  ['a link to a folder', 'work/sub', '~/link/state', 'sub/state'],
  ['a link whose target is yet to be made', 'work/new', '~/link/state', 'new/state'],
  ['a link to a name that begins with dots', 'work/..state', '~/link', '..state'],
])('a state folder behind %s is reserved at its real place', (_, target, stateDir, reserved) => {
  const root = home();
  symlinkSync(target, join(root, 'link'));
  expect(reservedIn(root, { stateDir })).toEqual([reserved]);
});

test("a Bridge's socket is reserved, and so is the file of settings", () => {
  const env = {
    SERVERFS_AGENT_BRIDGE_ENABLED: 'true',
    SERVERFS_AGENT_BRIDGE_SOCKET: '~/work/run/bridge.sock',
  };
  expect(reservedIn(home(), { envFile: '~/work/settings.txt' }, env)).toEqual([
    'run',
    'settings.txt',
  ]);
  expect(reservedIn(home(), {}, { ...env, SERVERFS_AGENT_BRIDGE_SOCKET: '~/work/b.sock' })).toEqual(
    ['b.sock'],
  );
});

test.each(['~', '~/work'])('a workdir in the state folder %s is refused', (stateDir) => {
  expect(refusal(() => reservedIn(home(), { stateDir }))).toMatch(
    /work lies in the state folder .* --state-dir/,
  );
});
