import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch, writeFiles } from '../support/scratch.js';
import { runServerFs, startServerFs } from '../support/start-server.js';

function afterInit() {
  const HOME = scratch({ 'app/a.txt': '', 'other/b.txt': '' });
  const lines = [
    'SERVERFS_AGENT_BRIDGE_STATE_DIR=~/kept',
    'WORKDIR_01_ALIAS=app',
    'WORKDIR_01_PATH=~/app',
  ];
  writeFiles(HOME, { '.config/serverfs/settings.env': lines.join('\n') });
  async function say(...args: string[]) {
    const { stdout, lines: errors } = await runServerFs(args, { env: { HOME } });
    return stdout + errors.join('\n');
  }
  return { HOME, say, stateDir: join(HOME, 'kept') };
}

test.each(['tasks list', 'clients list', 'recover app'])(
  'a bare `serverfs %s` uses the settings that init wrote',
  async (command) => {
    const { say, stateDir } = afterInit();
    expect(await say(...command.split(' '))).toContain(stateDir);
  },
);

test('a command that is told about its server leaves those settings alone', async () => {
  const { say } = afterInit();
  expect(await say('doctor')).toContain('workdir app');
  expect(await say('doctor', '~/other')).not.toContain('workdir app');
  expect(await say('tasks', 'list', '--state-dir', 'mine')).toMatch(/\/mine\/bridge\.sock/);
});

test('a bare server never takes them', async () => {
  const server = startServerFs([], { env: { HOME: afterInit().HOME } });
  expect(await server.waitForLog('no_workdirs')).toBeDefined();
});

test('a printed line repeats where the server is, with whole paths', async () => {
  const { say, HOME } = afterInit();
  expect(await say('tasks', 'show', 'zz', '--state-dir', 'my state')).toContain(
    `serverfs tasks list --state-dir '${HOME}/my state'`,
  );
});
