import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connectOverHttp, toolCaller } from '../support/mcp-client.js';
import { newUser, tunnelFlags } from '../support/new-user.js';
import { MAIN } from '../support/server-process.js';
import { CGROUPS, startUserSystemd } from './support/user-systemd.js';

const eventually = <T>(read: () => Promise<T>) =>
  expect.poll(read, { timeout: 60_000, interval: 1000 });

test.runIf(CGROUPS)(
  'under a real systemd, the services outlast a late workdir and crashes',
  { timeout: 240_000 },
  async () => {
    const { HOME, env, settings } = newUser();
    symlinkSync(MAIN, join(HOME, 'bin/serverfs'));
    const shell = await startUserSystemd(env);
    const say = async (line: string) => (await shell(line)).stdout;
    const restarts = async (unit: string) =>
      Number(await say(`systemctl --user show --value -p NRestarts ${unit}`));
    const flags = `--write --agents codex --command 'peek=test ! -e ${HOME}/key' ${(await tunnelFlags()).join(' ')}`;
    const steps = await say(`serverfs init app=~/docs ${flags}`);

    await shell('mv docs unmounted');
    // The line ends with loginctl, which would speak to the machine's own systemd.
    expect(await shell(/systemctl .*(?= && loginctl)/.exec(steps)![0])).toMatchObject({
      exitCode: 0,
    });
    await eventually(() => restarts('serverfs')).toBeGreaterThan(0);
    await shell('mv unmounted docs');
    await eventually(() => say('serverfs doctor')).toMatch(/ok +bridge +answers[^]*ok +server /);
    expect(await restarts('serverfs-tunnel')).toBeGreaterThan(0);

    await shell('systemctl --user kill --signal=KILL serverfs-agent-bridge');
    await eventually(() => say('serverfs tasks list')).toBe('No tasks.');
    const { MCP_SERVER_URL, SERVERFS_HTTP_API_KEY } = settings();
    const client = await connectOverHttp(MCP_SERVER_URL!, SERVERFS_HTTP_API_KEY);
    onTestFinished(() => client.close());
    const peek = { workdir: 'app', name: 'peek', wait_seconds: 30 };
    expect(await toolCaller(client).call('run_command', peek)).toMatchObject({ exit_code: 0 });
    expect(await say('systemctl --user show --value -p OOMPolicy serverfs-agent-bridge')).toBe(
      'continue',
    );
  },
);
