import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readBridgeSettings } from '../../settings/read-bridge-settings.js';
import { readServeSettings } from '../../settings/read-serve-settings.js';
import { scratch } from '../support/scratch.js';
import { CHECKOUT } from './support/checkout.js';

const read = (name: string) => readFileSync(join(CHECKOUT, name), 'utf8');

test('slots 02 to 16 of both Compose files are as the script writes them from slot 01', async () => {
  const check = execa({
    cwd: CHECKOUT,
    reject: false,
  })`${process.execPath} --import tsx scripts/compose-slots.ts --check`;
  expect(await check).toMatchObject({ exitCode: 0, stderr: '' });
});

test('the folder for unused slots holds only its marker', () => {
  expect(readdirSync(join(CHECKOUT, '.empty'))).toEqual(['.serverfs-disabled']);
});

test.each(['.env.example', 'compose.yml', 'compose.agent.yml'])(
  '%s has no model variable',
  (name) => {
    expect(read(name)).not.toMatch(/model/i);
  },
);

test('.env.example, once uncommented, suits the server and the Bridge without Docker too', () => {
  const HOME = scratch({ 'projects/a': '' });
  const example = read('.env.example')
    .replace(/^#(?=\w)/gm, '')
    .replaceAll('/home/you', HOME);
  const envFile = join(scratch({ '.env': example }), '.env');
  const { server, remoteBridge } = readServeSettings({ envFile }, { HOME });
  const { bridge } = readBridgeSettings({ envFile }, { HOME });

  expect(server.workdirs).toMatchObject([{ alias: 'projects', binaryTransfer: true }]);
  expect(bridge.workdirs).toMatchObject([{ alias: 'projects', agentRuntimes: ['codex'] }]);
  expect(remoteBridge?.socketPath).toBe(bridge.socketPath);
});

test('a page gives the reason for each dependency', () => {
  const { dependencies, optionalDependencies, devDependencies } = JSON.parse(read('package.json'));
  const names = Object.keys({ ...dependencies, ...optionalDependencies, ...devDependencies });
  const pages = read('CONTRIBUTING.md');
  expect(
    names.filter((name) => !name.startsWith('@types/') && !pages.includes(`\`${name}\``)),
  ).toEqual([]);
});
