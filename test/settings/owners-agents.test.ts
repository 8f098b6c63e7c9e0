import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { bridgeSettings, refusal, serveSettings } from './read.js';

const flags = (agents: string) => ({ dirs: [`app=${scratch()}`], agents });

test('a launch line adds a runtime, which only a workdir that lists it turns on', () => {
  const env = {
    SERVERFS_ACP_MY_AGENT_COMMAND: ' "/opt/my agent" acp ',
    SERVERFS_MY_AGENT_BIN: 'other',
  };
  const { bridge, notices } = bridgeSettings(flags('My_Agent, codex'), env);
  expect(bridge.runtimes).toMatchObject({ codex: {}, my_agent: { bin: '/opt/my agent' } });
  expect(notices).toEqual([expect.stringMatching(/^SERVERFS_MY_AGENT_BIN has no effect/)]);
  expect(Object.keys(bridgeSettings(flags('codex'), env).bridge.runtimes)).toEqual(['codex']);
});

test('a JSON config can hold the line', () => {
  const read = (acp_commands: object) => {
    const workdir = { slot: 1, alias: 'app', host_path: scratch(), agent_mode: 'review' };
    const config = { acp_commands, workdirs: [{ ...workdir, agent_runtimes: ['goose'] }] };
    return bridgeSettings({ config: join(scratch({ c: JSON.stringify(config) }), 'c') });
  };
  expect(read({ goose: 'goose acp' }).bridge.runtimes).toMatchObject({ goose: { bin: 'goose' } });
  expect(refusal(() => read({}))).toMatch(/^workdirs\[0\]\.agent_runtimes must be .* not "goose"/);
  expect(refusal(() => read({ goose: 'goose | tee' }))).toMatch(
    /acp_commands\.goose: .*without a shell/,
  );
});

test.each(['COMMAND', 'CODEX', 'GEMINI'])('the name %s is taken', (name) => {
  const variable = `SERVERFS_ACP_${name}_COMMAND`;
  expect(refusal(() => bridgeSettings(flags('codex'), { [variable]: 'agent' }))).toMatch(
    new RegExp(`^${variable}: .*Choose another`),
  );
});

test('a server that runs apart needs only the name, and its Bridge needs the line', () => {
  const env = {
    SERVERFS_AGENT_BRIDGE_ENABLED: 'true',
    WORKDIR_01_ALIAS: 'app',
    WORKDIR_01_PATH: scratch(),
    WORKDIR_01_AGENT_MODE: 'review',
    WORKDIR_01_AGENT_RUNTIMES: 'goose',
  };
  expect(serveSettings({}, env).server.workdirs).toMatchObject([{ agentRuntimes: ['goose'] }]);
  expect(refusal(() => bridgeSettings({}, env))).toContain('SERVERFS_ACP_GOOSE_COMMAND');
});
