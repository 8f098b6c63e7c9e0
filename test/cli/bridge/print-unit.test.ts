import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { bridgeUnit } from '../../../cli/systemd-unit.js';
import { scratch } from '../../support/scratch.js';
import { MAIN } from '../../support/server-process.js';
import { runServerFs } from '../../support/start-server.js';

test('the unit runs this installation with absolute paths and the PATH of this shell', async () => {
  const cwd = scratch({ 'app/a': '', '.env': 'WORKDIR_01_ALIAS=app\nWORKDIR_01_PATH=app\n' });
  const env = { PATH: '/opt/agents:.:/usr/bin', SERVERFS_JEV_API_KEY: 'a-secret' };
  const { code, stdout, lines } = await runServerFs(
    ['bridge', '--env-file', '.env', '--extras', '--print-unit'],
    { cwd, env },
  );
  expect(code).toBe(0);
  const unit = stdout.replaceAll('"', '').split('\n');
  expect(unit).toContain(
    `ExecStart=:${process.execPath} -- ${MAIN} bridge --extras --env-file ${join(cwd, '.env')}`,
  );
  expect(unit.find((line) => line.startsWith('Environment='))).toMatch(
    /^Environment=PATH=\/opt\/agents:\/usr\/bin(:|$)/,
  );
  expect(stdout).toContain(dirname(process.execPath));
  expect(stdout).not.toContain('a-secret');
  expect(lines).toEqual([expect.stringContaining('will not see SERVERFS_JEV_API_KEY')]);
});

test('no unit is printed for settings that the service could not start with', async () => {
  const env = { WORKDIR_01_ALIAS: 'app', WORKDIR_01_PATH: scratch() };
  expect(await runServerFs(['bridge', '--print-unit'], { env })).toMatchObject({
    code: 2,
    stdout: '',
  });
});

test('odd characters in a path stay one literal word', () => {
  const unit = bridgeUnit(['/node', '/a b/100%/$HOME/"\\\'/\nUser=root', ';'], {
    PATH: '/a b/%h',
  });
  expect(unit).toContain(String.raw`ExecStart=:/node "/a b/100%%/$HOME/\"\\'/\u000aUser=root" ";"`);
  expect(unit).toContain('Environment="PATH=/a b/%%h"');
});
