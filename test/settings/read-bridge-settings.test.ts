import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DEFAULT_TASK_LIMITS } from '../../contract/limits.js';
import { readSettings } from '../../settings/read-setting.js';
import { BRIDGE } from '../../settings/table/bridge.js';
import { scratch } from '../support/scratch.js';
import { bridgeSettings, refusal } from './read.js';

const definitionOf = (name: string) => expect.objectContaining({ name });

describe('from the .env that Compose reads', () => {
  const ENV_FILE = `
WORKDIR_03_ALIAS=app
WORKDIR_03_PATH=./app
WORKDIR_03_READ_ONLY=false
WORKDIR_03_AGENT_MODE=workspace-write
WORKDIR_03_AGENT_RUNTIMES=codex,claude
SERVERFS_AGENT_BRIDGE_SOCKET=/run/serverfs-agent-bridge/bridge.sock
SERVERFS_AGENT_BRIDGE_HOST_SOCKET_DIR=~/socket
SERVERFS_AGENT_BRIDGE_STATE_DIR=~/state
SERVERFS_AGENT_PEER_UID=1000
SERVERFS_AGENT_PEER_GID=0
SERVERFS_AGENT_TASK_TIMEOUT_SECONDS=60
SERVERFS_AGENT_INTERACTION_TIMEOUT_SECONDS=30
SERVERFS_AGENT_MAX_ACTIVE_TASKS=2
SERVERFS_AGENT_TASK_RETENTION_HOURS=3
SERVERFS_CODEX_BIN=~/bin/codex
SERVERFS_CODEX_HOME=~/app
SERVERFS_CODEX_AUTOSTART=true
SERVERFS_CODEX_REQUEST_TIMEOUT_SECONDS=2.5
SERVERFS_CLAUDE_PROBE_TIMEOUT_SECONDS=9
SERVERFS_CLAUDE_CATALOG=true
SERVERFS_JEV_API_KEY=jev-key
SERVERFS_JEV_BASE_URL=http://127.0.0.1:9/
CONTROL_PLANE_API_KEY=tunnel-key
HTTPS_PROXY=http://proxy
`;

  test('every variable reaches its setting', () => {
    const HOME = scratch({ '.env': ENV_FILE, 'app/f': '' });
    const { bridge, notices } = bridgeSettings({ envFile: '~/.env' }, { HOME });
    expect(bridge).toEqual({
      ...readSettings(BRIDGE, { env: {} }),
      stateDir: `${HOME}/state`,
      socketPath: `${HOME}/socket/bridge.sock`,
      history: expect.objectContaining({ dir: `${HOME}/state/history` }),
      settingsFiles: [`${HOME}/.env`],
      approvals: 'chat',
      ownersWays: { hasCards: false },
      maxCopiesBytes: 10 * 2 ** 30,
      allowedPeerUid: 1000,
      allowedPeerGid: 0,
      workdirs: [
        expect.objectContaining({
          slot: 3,
          alias: 'app',
          root: `${HOME}/app`,
          agentMode: 'workspace-write',
        }),
      ],
      limits: {
        ...DEFAULT_TASK_LIMITS,
        task_timeout_seconds: 60,
        interaction_timeout_seconds: 30,
        max_active_tasks: 2,
        retention_seconds: 10_800,
      },
      features: new Set(),
      runtimes: {
        codex: {
          bin: `${HOME}/bin/codex`,
          home: `${HOME}/app`,
          probeTimeoutMs: 20_000,
          requestTimeoutMs: 2500,
          maxMessageBytes: 134_217_728,
          definition: definitionOf('codex'),
        },
        claude: {
          bin: 'claude',
          probeTimeoutMs: 9000,
          catalog: true,
          definition: definitionOf('claude'),
        },
      },
      jev: { apiKey: 'jev-key', baseUrl: 'http://127.0.0.1:9' },
      agentEnv: { HOME, HTTPS_PROXY: 'http://proxy' },
    });
    expect(notices).toEqual([expect.stringMatching(/^SERVERFS_CODEX_AUTOSTART has no effect/)]);
  });

  test('no variable chooses a model', () => {
    const flags = { dirs: [scratch()], agents: 'codex,claude,qoder' };
    const names = [
      'SERVERFS_AGENT',
      'SERVERFS_CODEX',
      'SERVERFS_CLAUDE',
      'SERVERFS_QODER',
      'WORKDIR_01',
    ];
    const env = Object.fromEntries(names.map((name) => [`${name}_MODEL`, 'chosen']));
    const { bridge, notices } = bridgeSettings(flags, env);
    expect(bridge).toEqual(bridgeSettings(flags).bridge);
    expect(notices).toHaveLength(names.length);
  });
});

describe('from a JSON config', () => {
  const app = { slot: 2, alias: 'app', host_path: '~' };
  const codexIn = {
    ...app,
    read_only: false,
    agent_mode: 'workspace-write',
    agent_runtimes: ['codex'],
  };

  function read(config: object | string, flags = {}, env = {}) {
    const HOME = scratch({
      'bridge.json':
        config instanceof Buffer || typeof config === 'string' ? config : JSON.stringify(config),
    });
    return {
      HOME,
      ...bridgeSettings({ config: join(HOME, 'bridge.json'), ...flags }, { HOME, ...env }),
    };
  }

  test('the defaults are those of the Python ServerFS, and the file itself is reserved', () => {
    const { bridge, HOME } = read({ workdirs: [app] });
    expect(bridge).toMatchObject({
      socketPath: '/run/serverfs-agent-bridge/bridge.sock',
      stateDir: `${HOME}/.local/state/serverfs-agent-bridge`,
      limits: DEFAULT_TASK_LIMITS,
      features: new Set(),
      jev: undefined,
      workdirs: [
        {
          root: HOME,
          readOnly: true,
          agentMode: 'disabled',
          reservedPaths: ['.local/state/serverfs-agent-bridge', 'bridge.json'],
        },
      ],
    });
    expect(bridge.runtimes).toEqual({});
  });

  test('every key reaches its setting, and those without effect get a notice', () => {
    const { bridge, notices, HOME } = read({
      socket_path: '/nonexistent/s/b.sock',
      lock_dir: '/nonexistent/l',
      state_dir: '~/state',
      allowed_peer_uid: 7,
      allowed_peer_gid: null,
      enable_fake_runtime: true,
      extra_tools: true,
      limits: { max_active_tasks: 1, retention_seconds: 5 },
      codex: {
        enabled: true,
        codex_bin: '/opt/codex',
        codex_home: '~',
        autostart: true,
        request_timeout_seconds: 1,
        max_message_bytes: 2048,
        event_idle_timeout_seconds: 0.5,
      },
      claude: { enabled: false, claude_bin: 'claude' },
      qoder: { enabled: true, probe_timeout_seconds: 2, event_idle_timeout_seconds: null },
      jev: { api_key: 'jev-key' },
      workdirs: [
        { ...codexIn, agent_runtimes: ['fake', 'qoder', 'codex'] },
        { ...app, slot: 1, alias: 'fake', agent_mode: 'review', agent_runtimes: ['fake'] },
      ],
    });
    expect(bridge).toMatchObject({
      socketPath: '/nonexistent/s/b.sock',
      stateDir: `${HOME}/state`,
      allowedPeerUid: 7,
      allowedPeerGid: undefined,
      features: new Set(['copies', 'titles']),
      limits: { max_active_tasks: 1, retention_seconds: 5, task_timeout_seconds: 7200 },
      jev: { apiKey: 'jev-key', baseUrl: 'https://api.typesafe.ai' },
      workdirs: [
        { slot: 1, agentMode: 'disabled' },
        { slot: 2, agentRuntimes: ['codex', 'qoder'] },
      ],
    });
    expect(bridge.runtimes).toEqual({
      codex: {
        bin: '/opt/codex',
        home: HOME,
        probeTimeoutMs: 20_000,
        idleTimeoutMs: 500,
        requestTimeoutMs: 1000,
        maxMessageBytes: 2048,
        definition: definitionOf('codex'),
      },
      qoder: { bin: 'qodercli', probeTimeoutMs: 2000, definition: definitionOf('qoder') },
    });
    expect(notices).toEqual([]);
  });

  test('flags and variables win over the file', () => {
    const config = {
      state_dir: '~/file',
      limits: { max_active_tasks: 1 },
      codex: { enabled: true, codex_bin: 'file' },
    };
    const env = { SERVERFS_AGENT_MAX_ACTIVE_TASKS: '9', SERVERFS_CODEX_BIN: 'variable' };
    expect(read(config, { stateDir: '/nonexistent/flag' }, env).bridge).toMatchObject({
      stateDir: '/nonexistent/flag',
      limits: { max_active_tasks: 9 },
      runtimes: { codex: { bin: 'variable' } },
    });
  });

  test('a BOM and CRLF change nothing', () => {
    expect(read('\uFEFF{\r\n"extra_tools": true\r\n}\r\n').bridge.features).toContain('copies');
  });

  test.each([
    [{ codex: { model: 'gpt' } }, /codex: Unrecognized key: "model"/],
    [{ limits: { max_active_tasks: '4' } }, /limits\.max_active_tasks: .*expected number/],
    [
      { workdirs: [{ ...app, host_path: 'app' }] },
      /workdirs\[0\]\.host_path: must be an absolute path/,
    ],
    [
      { workdirs: [{ ...app, host_path: '/nonexistent' }] },
      /workdirs\[0\]\.host_path: .* does not exist/,
    ],
    [{ workdirs: [app, { ...app, alias: 'b' }] }, /workdirs\[1\]\.slot: two workdirs/],
    [{ workdirs: [app, { ...app, slot: 3 }] }, /alias: two workdirs are called app/],
    [{ workdirs: [codexIn] }, /codex\.enabled is not true/],
    [
      { codex: { enabled: true }, workdirs: [{ ...codexIn, read_only: true }] },
      /agent_mode is workspace-write, but app is read-only/,
    ],
    [
      { codex: { enabled: true, codex_home: '/nonexistent' } },
      /codex\.codex_home: .* does not exist/,
    ],
    ['{"extra_tools": true,}', /is not JSON.*trailing comma/],
  ])('%j is refused', (config, message) => {
    expect(refusal(() => read(config))).toMatch(message);
  });

  test('a syntax error does not show the key beside it', () => {
    expect(refusal(() => read('{"jev": {"api_key": secret}}'))).not.toContain('secret');
  });

  test('a deny glob with a host path is refused, since it would deny nothing', () => {
    const root = scratch();
    const env = { SERVERFS_EXTRA_DENY_GLOBS: `${root}/secret` };
    expect(refusal(() => read({ workdirs: [{ ...app, host_path: root }] }, {}, env))).toMatch(
      /write \/secret instead/,
    );
  });

  test('flags that describe workdirs are refused beside it', () => {
    expect(refusal(() => read({}, { write: true }))).toMatch(/^--config names the workdirs/);
  });
});
