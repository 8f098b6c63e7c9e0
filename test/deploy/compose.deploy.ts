import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CHECKOUT } from './support/checkout.js';
import {
  environmentOf,
  renderCompose,
  TUNNEL,
  WITH_AGENTS,
  WITH_INGRESS,
} from './support/compose.js';

const SLOTS = Array.from({ length: 16 }, (_, index) => `${index + 1}`.padStart(2, '0'));
const AGENT_FOLDERS = 'SERVERFS_AGENT_BRIDGE_HOST_SOCKET_DIR=/host/socket\n';

const asDotEnv = (variables: object) =>
  Object.entries(variables)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');

describe('compose.yml', () => {
  test('only the tunnel and the sidecar can reach the internet, and they cannot reach each other', async () => {
    const { server, sidecar, tunnel, networks } = await renderCompose(TUNNEL, WITH_INGRESS);
    const joined = (service) => Object.keys(service.networks).sort();
    expect(joined(server)).toEqual(['serverfs_file_ingress', 'serverfs_internal']);
    expect(joined(sidecar)).toEqual(['file_ingress_egress', 'serverfs_file_ingress']);
    expect(joined(tunnel)).toEqual(['serverfs_internal', 'tunnel_egress']);
    expect(Object.keys(networks).filter((name) => networks[name].internal)).toEqual(joined(server));
  });

  test('every service is hardened and publishes no port', async () => {
    const { server, sidecar, tunnel, folder } = await renderCompose(TUNNEL, WITH_INGRESS);
    for (const service of [server, sidecar, tunnel]) {
      expect(service).toMatchObject({
        restart: 'unless-stopped',
        cap_drop: ['ALL'],
        security_opt: ['no-new-privileges:true'],
      });
      expect(service.ports).toBeUndefined();
    }
    for (const service of [server, sidecar]) {
      expect(service).toMatchObject({
        build: { context: folder },
        user: '10001:10001',
        read_only: true,
        tmpfs: ['/tmp'],
        environment: { TZ: 'UTC' },
        healthcheck: { interval: '10s', timeout: '3s', retries: 5, start_period: '5s' },
      });
    }
    expect([sidecar.volumes, tunnel.volumes]).toEqual([undefined, undefined]);
  });

  test('the tunnel gets its own variables and waits for a healthy server', async () => {
    const { tunnel, sidecar, warnings } = await renderCompose(`${TUNNEL}TUNNEL_LOG_LEVEL=debug`);
    expect(tunnel.depends_on['serverfs-mcp'].condition).toBe('service_healthy');
    expect(tunnel.environment).toEqual({
      CONTROL_PLANE_TUNNEL_ID: 'tunnel_test',
      CONTROL_PLANE_API_KEY: 'tunnel-secret',
      CONTROL_PLANE_BASE_URL: 'https://api.openai.com',
      MCP_SERVER_URL: 'http://serverfs-mcp:8000/mcp',
      MCP_EXTRA_HEADERS: 'Authorization: Bearer tunnel_test',
      MCP_STARTUP_WAIT_TIMEOUT: '60s',
      LOG_LEVEL: 'debug',
      LOG_FORMAT: 'json',
      TUNNEL_CLIENT_CODEX_APP_SERVER_CMD: '/bin/false',
      HEALTH_UNIX_SOCKET: '/tmp/health.sock',
    });
    expect(sidecar).toBeUndefined();
    expect(warnings).toBe('');
  });

  test('a missing tunnel key is named', async () => {
    await expect(renderCompose('CONTROL_PLANE_TUNNEL_ID=tunnel_test')).rejects.toThrow(
      /CONTROL_PLANE_API_KEY.*set it in \.env/,
    );
  });

  test('sixteen slots are mounted, read-only and empty unless set, and no host path is created', async () => {
    const { server, folder } = await renderCompose(
      `${TUNNEL}WORKDIR_01_PATH="/host/my: notes"\nWORKDIR_16_PATH=/host/code\nWORKDIR_16_READ_ONLY=False`,
    );
    const sources = { '01': '/host/my: notes', '16': '/host/code' };
    const [history, ...slots] = server.volumes;
    expect(history).toMatchObject({ type: 'volume', target: '/history' });
    expect(slots.map((volume) => ({ read_only: false, ...volume }))).toEqual(
      SLOTS.map((slot) => ({
        type: 'bind',
        source: sources[slot] ?? join(folder, '.empty'),
        target: `/workdirs/${slot}`,
        read_only: slot !== '16',
        bind: { create_host_path: false },
      })),
    );
  });

  test('size limit: rendered Compose passes it to the sidecar, as to the server', async () => {
    const limit = { SERVERFS_MAX_BINARY_TRANSFER_BYTES: '1234' };
    const legacy = { SERVERFS_FILE_INGRESS_MAX_BYTES: '99' };
    const { server, sidecar } = await renderCompose(
      TUNNEL + asDotEnv({ ...limit, ...legacy, WORKDIR_01_MAX_BINARY_TRANSFER_BYTES: '5678' }),
      WITH_INGRESS,
    );
    expect(environmentOf(sidecar)).toEqual({ TZ: 'UTC', ...limit, ...legacy });
    expect(environmentOf(server)).toMatchObject(limit);
  });

  test('size limit: rendered Compose sets no default that would hide the old name', async () => {
    const { sidecar } = await renderCompose(TUNNEL, WITH_INGRESS);
    expect(environmentOf(sidecar)).toEqual({ TZ: 'UTC' });
  });
});

describe('compose.agent.yml', () => {
  const policy = asDotEnv({ SERVERFS_AGENT_MODE: 'review', WORKDIR_16_AGENT_RUNTIMES: 'codex' });

  test('it alone passes the agent variables', async () => {
    const agentNames = ({ server }) =>
      Object.keys(environmentOf(server)).filter((name) => /AGENT(?!_TASK_RETENTION)/.test(name));
    expect(agentNames(await renderCompose(TUNNEL + AGENT_FOLDERS + policy))).toEqual([]);
    expect(agentNames(await renderCompose(TUNNEL + AGENT_FOLDERS + policy, WITH_AGENTS))).toEqual([
      'SERVERFS_AGENT_BRIDGE_ENABLED',
      'SERVERFS_AGENT_BRIDGE_SOCKET',
      'SERVERFS_AGENT_MODE',
      'WORKDIR_16_AGENT_RUNTIMES',
    ]);
  });

  test('it adds the socket to the sixteen mounts, read-only', async () => {
    const { server } = await renderCompose(TUNNEL + AGENT_FOLDERS, WITH_AGENTS);
    const mount = { type: 'bind', read_only: true, bind: { create_host_path: false } };
    expect(server.volumes.slice(17)).toEqual([
      { ...mount, source: '/host/socket', target: '/run/serverfs-agent-bridge' },
    ]);
  });

  test('a missing host folder is named', async () => {
    await expect(renderCompose(TUNNEL, WITH_AGENTS)).rejects.toThrow(/SERVERFS_AGENT_\w+_DIR/);
  });
});

describe('a .env made for the Python ServerFS', () => {
  const GLOBAL = `LOG_LEVEL DEFAULT_LIST_LIMIT MAX_LIST_ENTRIES DEFAULT_SEARCH_RESULTS
    MAX_SEARCH_RESULTS MAX_WALK_ENTRIES SEARCH_TIMEOUT_SECONDS SEARCH_MAX_FILE_BYTES
    MAX_EDITS_PER_CALL FILE_INGRESS_ENABLED FILE_INGRESS_TIMEOUT_SECONDS AGENT_BRIDGE_ENABLED
    AGENT_BRIDGE_TIMEOUT_SECONDS`;
  const INHERITED = `MAX_READ_BYTES MAX_READ_LINES ALLOW_HIDDEN DISABLE_DEFAULT_DENY
    EXTRA_DENY_GLOBS MAX_WRITE_BYTES BINARY_TRANSFER_ENABLED MAX_BINARY_TRANSFER_BYTES AGENT_MODE
    AGENT_RUNTIMES`;
  const SIDECAR = 'ALLOWED_HOSTS ALLOW_OPENAI_BLOB_HOSTS FETCH_TIMEOUT_SECONDS MAX_REDIRECTS';

  const variables = (prefix: string, suffixes: string) =>
    Object.fromEntries(suffixes.split(/\s+/).map((suffix) => [prefix + suffix, 'true']));

  test('each of its settings reaches the service that reads it', async () => {
    const forServer = Object.assign(
      variables('SERVERFS_', `${GLOBAL} ${INHERITED}`),
      ...SLOTS.map((slot) =>
        variables(`WORKDIR_${slot}_`, `ALIAS DESCRIPTION READ_ONLY ${INHERITED}`),
      ),
    );
    const forSidecar = variables('SERVERFS_FILE_INGRESS_', SIDECAR);
    const { server, sidecar } = await renderCompose(
      TUNNEL + AGENT_FOLDERS + asDotEnv({ ...forServer, ...forSidecar, TZ: 'Asia/Shanghai' }),
      [...WITH_AGENTS, ...WITH_INGRESS],
    );
    expect(server.environment).toMatchObject({ ...forServer, TZ: 'Asia/Shanghai' });
    expect(sidecar.environment).toMatchObject(forSidecar);
  });

  test('its SERVERFS_IMAGE does not bring the Python image back', async () => {
    const { server } = await renderCompose(`${TUNNEL}SERVERFS_IMAGE=python-serverfs:latest`);
    expect(server.image).toBeUndefined();
  });

  test('no credential or host path in it reaches our containers', async () => {
    const secrets = variables(
      '',
      'SERVERFS_JEV_API_KEY SERVERFS_HTTP_API_KEY OPENAI_API_KEY ANTHROPIC_API_KEY ANY_OTHER_TOKEN',
    );
    const hostPaths = { WORKDIR_01_PATH: '/host/code', SERVERFS_CODEX_HOME: '/host/codex' };
    const { server, sidecar } = await renderCompose(
      TUNNEL + AGENT_FOLDERS + asDotEnv(hostPaths) + asDotEnv(secrets).replaceAll('true', 'secret'),
      [...WITH_AGENTS, ...WITH_INGRESS],
    );
    expect(JSON.stringify([server, sidecar])).not.toMatch(/secret/);
    expect(JSON.stringify([server.environment, sidecar.environment])).not.toContain('/host');
  });
});

test.each([
  ['as it is', (text: string) => text],
  ['saved with a BOM and CRLF', (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
])('.env.example, %s, turns on agents and attachments once uncommented', async (_case, save) => {
  const example = readFileSync(join(CHECKOUT, '.env.example'), 'utf8');
  const { server, sidecar } = await renderCompose(save(example.replace(/^#(?=\w)/gm, '') + TUNNEL));
  expect(server.user).toBe('1000:1000');
  expect(server.environment).toMatchObject({
    WORKDIR_01_ALIAS: 'projects',
    WORKDIR_01_AGENT_RUNTIMES: 'codex',
    SERVERFS_FILE_INGRESS_ENABLED: 'true',
  });
  expect(sidecar.environment.SERVERFS_FILE_INGRESS_ALLOW_OPENAI_BLOB_HOSTS).toBe('true');
});
