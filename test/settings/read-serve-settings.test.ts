import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { HOME, refusal, serveSettings } from './read.js';

function twoSlots(env = {}) {
  const root = scratch();
  return {
    WORKDIR_01_ALIAS: 'one',
    WORKDIR_01_PATH: root,
    WORKDIR_02_ALIAS: 'two',
    WORKDIR_02_PATH: root,
    ...env,
  };
}

test('by default a folder is read-only, filtered and served on stdio without agents', () => {
  const root = scratch();
  expect(serveSettings({ dirs: [`docs=${root}`] })).toEqual({
    server: {
      stateDir: `${HOME}/.local/state/serverfs`,
      history: expect.objectContaining({ dir: `${HOME}/.local/state/serverfs/history` }),
      workdirs: [
        {
          slot: 1,
          alias: 'docs',
          root,
          description: null,
          readOnly: true,
          binaryTransfer: false,
          filters: { allow_hidden: false, default_deny: true, extra_deny_globs: [] },
          reservedPaths: [],
          commands: new Map(),
          sandbox: { isOn: true, read: [], write: [], env: [], exemptCommands: [] },
          allowsUnattended: false,
          agentMode: 'disabled',
          agentRuntimes: [],
          maxReadBytes: 524_288,
          maxReadLines: 500,
          maxWriteBytes: 1_048_576,
          maxBinaryTransferBytes: 8_388_608,
        },
      ],
      limits: {
        defaultListLimit: 100,
        maxListEntries: 500,
        defaultSearchResults: 50,
        maxSearchResults: 100,
        maxWalkEntries: 200_000,
        searchTimeoutMs: 15_000,
        searchMaxFileBytes: 52_428_800,
        maxEditsPerCall: 50,
      },
      toolGroups: new Set(),
      ownersWays: { hasCards: false },
    },
    stateDir: `${HOME}/.local/state/serverfs`,
    logLevel: 'INFO',
    notices: [],
    summary: expect.any(Object),
  });
});

test('a slot overrides a global value in either direction, inherits when empty, and adds its deny globs', () => {
  const { server, summary } = serveSettings(
    {},
    twoSlots({
      SERVERFS_ALLOW_HIDDEN: 'YES',
      SERVERFS_MAX_READ_BYTES: '100',
      SERVERFS_EXTRA_DENY_GLOBS: 'a, b/**,',
      SERVERFS_MAX_BINARY_TRANSFER_BYTES: '50',
      WORKDIR_01_ALLOW_HIDDEN: 'Off',
      WORKDIR_01_MAX_READ_BYTES: '200',
      WORKDIR_01_EXTRA_DENY_GLOBS: 'c',
      WORKDIR_01_DISABLE_DEFAULT_DENY: '1',
      WORKDIR_01_MAX_BINARY_TRANSFER_BYTES: '5',
      WORKDIR_01_READ_ONLY: 'no',
      WORKDIR_02_MAX_READ_BYTES: ' ',
    }),
  );
  expect(server.workdirs).toMatchObject([
    {
      maxReadBytes: 200,
      maxBinaryTransferBytes: 5,
      filters: { allow_hidden: false, default_deny: false, extra_deny_globs: ['a', 'b/**', 'c'] },
    },
    {
      maxReadBytes: 100,
      maxBinaryTransferBytes: 50,
      filters: { allow_hidden: true, default_deny: true, extra_deny_globs: ['a', 'b/**'] },
    },
  ]);
  expect(summary).toEqual({
    workdirs: 2,
    read_write_workdirs: 1,
    workdirs_with_policy_overrides: 1,
    agent_enabled_workdirs: 0,
    log_level: 'INFO',
    global_allow_hidden: true,
    global_default_deny_enabled: true,
    global_extra_deny_rule_count: 2,
    agent_bridge_enabled: false,
    file_ingress_enabled: false,
  });
});

test('flags win over variables', () => {
  const flags = { write: true, binary: true, hidden: true, extras: true, stateDir: '~/flag' };
  const env = twoSlots({
    WORKDIR_01_READ_ONLY: 'true',
    WORKDIR_01_BINARY_TRANSFER_ENABLED: 'false',
    SERVERFS_ALLOW_HIDDEN: 'false',
    SERVERFS_EXTRA_TOOLS: 'false',
    SERVERFS_AGENT_BRIDGE_STATE_DIR: '/nonexistent/variable',
  });
  const open = { readOnly: false, binaryTransfer: true, filters: { allow_hidden: true } };
  expect(serveSettings(flags, env)).toMatchObject({
    server: { workdirs: [open, open], toolGroups: new Set(['binary', 'extraFiles']) },
    stateDir: `${HOME}/flag`,
  });
});

test('each limit and switch has its variable', () => {
  const settings = serveSettings(
    {},
    {
      SERVERFS_DEFAULT_LIST_LIMIT: '1',
      SERVERFS_MAX_LIST_ENTRIES: '2',
      SERVERFS_DEFAULT_SEARCH_RESULTS: '3',
      SERVERFS_MAX_SEARCH_RESULTS: '4',
      SERVERFS_MAX_WALK_ENTRIES: '5',
      SERVERFS_SEARCH_TIMEOUT_SECONDS: '0.25',
      SERVERFS_SEARCH_MAX_FILE_BYTES: '6',
      SERVERFS_MAX_EDITS_PER_CALL: '7',
      SERVERFS_EXTRA_TOOLS: 'on',
      SERVERFS_FILE_INGRESS_ENABLED: 'true',
      SERVERFS_FILE_INGRESS_URL: 'http://127.0.0.1:9/',
      SERVERFS_FILE_INGRESS_TIMEOUT_SECONDS: '8',
      SERVERFS_LOG_LEVEL: 'warning',
      XDG_STATE_HOME: '/nonexistent/xdg',
    },
  );
  expect(settings).toMatchObject({ logLevel: 'WARNING', stateDir: '/nonexistent/xdg/serverfs' });
  expect(settings.server).toEqual({
    stateDir: '/nonexistent/xdg/serverfs',
    workdirs: [],
    limits: {
      defaultListLimit: 1,
      maxListEntries: 2,
      defaultSearchResults: 3,
      maxSearchResults: 4,
      maxWalkEntries: 5,
      searchTimeoutMs: 250,
      searchMaxFileBytes: 6,
      maxEditsPerCall: 7,
    },
    toolGroups: new Set(['extraFiles']),
    history: expect.anything(),
    ownersWays: { hasCards: false },
    fileIngress: { url: 'http://127.0.0.1:9', timeoutMs: 8000 },
  });
});

test.each([
  ['SERVERFS_LOG_LEVEL', 'loud'],
  ['SERVERFS_MAX_READ_BYTES', '0'],
  ['SERVERFS_MAX_WRITE_BYTES', '1MB'],
  ['SERVERFS_MAX_WALK_ENTRIES', '200,000'],
  ['SERVERFS_MAX_LIST_ENTRIES', '1.5'],
  ['SERVERFS_MAX_BINARY_TRANSFER_BYTES', '9999999999'],
  ['SERVERFS_SEARCH_TIMEOUT_SECONDS', '-1'],
  ['SERVERFS_SEARCH_TIMEOUT_SECONDS', '3000000'],
  ['SERVERFS_ALLOW_HIDDEN', 'maybe'],
  ['SERVERFS_FILE_INGRESS_URL', 'sidecar:8081'],
  ['SERVERFS_FILE_INGRESS_URL', 'https://sidecar:8081'],
  ['SERVERFS_FILE_INGRESS_URL', 'http://sidecar:8081/ingress'],
  ['SERVERFS_AGENT_MODE', 'write'],
  ['SERVERFS_AGENT_RUNTIMES', 'unknown'],
  ['WORKDIR_02_READ_ONLY', 'ro'],
  ['WORKDIR_02_MAX_READ_LINES', 'many'],
])('%s=%s stops start-up and is named', (name, value) => {
  expect(refusal(() => serveSettings({}, twoSlots({ [name]: value })))).toMatch(
    new RegExp(`^${name} must `),
  );
});

describe('agents', () => {
  const remote = { SERVERFS_AGENT_BRIDGE_ENABLED: 'true', SERVERFS_AGENT_RUNTIMES: 'codex' };

  test.each([
    [false, 'review'],
    [true, 'workspace-write'],
  ])(
    '--agents with write %s hosts a Bridge in mode %s, in the state folder',
    (write, agentMode) => {
      const settings = serveSettings(
        { dirs: [scratch()], agents: 'Qoder, codex,codex', write, stateDir: '/nonexistent/s' },
        remote,
      );
      expect(settings.remoteBridge).toBeUndefined();
      expect(settings.hostedBridge).toMatchObject({
        socketPath: '/nonexistent/s/bridge.sock',
        workdirs: [{ agentMode, agentRuntimes: ['codex', 'qoder'] }],
      });
      expect(Object.keys(settings.hostedBridge!.runtimes)).toEqual(['codex', 'qoder']);
    },
  );

  test('a slot inherits the global policy, or turns agents off', () => {
    const env = twoSlots({
      ...remote,
      SERVERFS_AGENT_MODE: 'review',
      WORKDIR_02_AGENT_MODE: 'disabled',
    });
    expect(serveSettings({}, env).server.workdirs).toMatchObject([
      { agentMode: 'review', agentRuntimes: ['codex'] },
      { agentMode: 'disabled', agentRuntimes: [] },
    ]);
  });

  test('a Bridge apart is looked for where it is mounted, where it is told, or in the state folder', () => {
    const placeOf = (env) => serveSettings({}, { ...remote, ...env }).remoteBridge?.socketPath;
    const onHost = { SERVERFS_AGENT_BRIDGE_HOST_SOCKET_DIR: '~/s' };
    const own = { SERVERFS_AGENT_BRIDGE_SOCKET: '~/own.sock' };
    expect(placeOf({})).toBe('/run/serverfs-agent-bridge/bridge.sock');
    expect(placeOf(twoSlots())).toBe(`${HOME}/.local/state/serverfs/bridge.sock`);
    expect(placeOf(onHost)).toBe(`${HOME}/s/bridge.sock`);
    expect(placeOf({ ...onHost, ...own })).toBe(`${HOME}/own.sock`);
  });

  test.each([
    [
      { SERVERFS_AGENT_MODE: 'review', SERVERFS_AGENT_RUNTIMES: 'codex' },
      /SERVERFS_AGENT_BRIDGE_ENABLED/,
    ],
    [
      { ...remote, SERVERFS_AGENT_MODE: 'workspace-write' },
      /^SERVERFS_AGENT_MODE is workspace-write, but one is read-only/,
    ],
    [
      { WORKDIR_02_AGENT_MODE: 'review' },
      /^WORKDIR_02_AGENT_MODE .* WORKDIR_02_AGENT_RUNTIMES lists none/,
    ],
    [
      { WORKDIR_02_AGENT_RUNTIMES: 'codex' },
      /^WORKDIR_02_AGENT_RUNTIMES lists runtimes, but agents are off/,
    ],
  ])('the policy %j is refused', (env, message) => {
    expect(refusal(() => serveSettings({}, twoSlots(env)))).toMatch(message);
  });
});

describe('--http', () => {
  test.each([
    ['8000', { host: '127.0.0.1', port: 8000 }],
    ['0.0.0.0:80', { host: '0.0.0.0', port: 80, allowedHosts: [] }],
    ['[fd00::1]:0', { host: 'fd00::1', port: 0, allowedHosts: ['[fd00::1]'] }],
    ['Box.lan:1', { host: 'box.lan', allowedHosts: ['box.lan'] }],
  ])('reads %s', (http, expected) => {
    expect(serveSettings({ http }).http).toMatchObject({ ...expected, auth: true });
  });

  test('a wrong address or host list is named, and a wrong key is named but not shown', () => {
    const refusalOf = (http?: string, env = {}) =>
      refusal(() => serveSettings({ http, auth: false }, env));
    expect(refusalOf('./folder')).toMatch(/^--http takes PORT or HOST:PORT/);
    expect(refusalOf('70000')).toMatch(/port of --http must be .* 65535/);
    expect(refusalOf()).toBe('--no-auth needs --http.');
    expect(refusalOf('1', { SERVERFS_HTTP_ALLOWED_HOSTS: 'https://a.example' })).toMatch(
      /^SERVERFS_HTTP_ALLOWED_HOSTS must/,
    );
    expect(refusalOf('1', { SERVERFS_HTTP_API_KEY: 'my secret' })).toBe(
      'SERVERFS_HTTP_API_KEY must be ASCII without spaces.',
    );
  });
});
