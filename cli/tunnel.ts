import { join } from 'node:path';
import { execa } from 'execa';
import type { Environment } from '../contract/environment.js';
import { apiKey, httpUrl, text } from '../contract/settings/values.js';
import { ensurePrivateDir } from '../linux/private-dir.js';
import { findExecutable } from '../runtimes/create-probe.js';
import { readEnvironment } from '../settings/environment.js';
import type { Flags } from '../settings/flags.js';
import { parseValue } from '../settings/parse-value.js';
import { resolvePath } from '../settings/paths.js';
import { hostedPaths } from '../settings/private-paths.js';
import { SettingsError } from '../settings/settings-error.js';
import { stopSignal } from './stop-signal.js';

export const TUNNELS_PAGE = 'https://platform.openai.com/settings/organization/tunnels';

export const tunnelId = text.regex(
  /^tunnel_(?:[a-z\d]{4}_)?[a-z\d]{32}$/,
  "must be the tunnel's whole id, not its name: tunnel_ and 32 small letters or digits",
);

const REQUIRED = {
  CONTROL_PLANE_TUNNEL_ID: tunnelId,
  CONTROL_PLANE_API_KEY: apiKey,
  MCP_SERVER_URL: httpUrl,
};

/** The first of these has no admin page and no Codex at all. */
const CLIENTS = ['tunnel-client-runtime', 'tunnel-client'];

/** The settings file also holds keys for the agents, and so may the environment. */
const FROM_FILE = /^(?:CONTROL_PLANE_|MCP_|LOG_|CA_BUNDLE$|TUNNEL_CLIENT_HTTP_PROXY$)/;
const FROM_ANYWHERE = /^(?:HOME|TZ|SSL_CERT_(?:FILE|DIR)|(?:HTTPS?|NO)_PROXY)$/i;

export interface TunnelLaunch {
  readonly program: string;
  /** The client's whole environment. */
  readonly env: Environment;
  readonly stateDir: string;
  readonly healthSocket: string;
}

/** Throws if the client is not installed, or would refuse its settings. */
export function planTunnel(flags: Flags): TunnelLaunch {
  const all = readEnvironment(flags.envFile);
  const own = only(readEnvironment(flags.envFile, { HOME: all.HOME }), FROM_FILE);
  for (const [name, schema] of Object.entries(REQUIRED)) {
    if (!own[name])
      throw new SettingsError(`${name} is not in the settings. Run \`serverfs init\`.`);
    parseValue(name, own[name], schema);
  }
  const { stateDir } = hostedPaths(flags, all);
  const healthSocket = join(stateDir, 'tunnel.sock');
  const env = {
    // After a boot, the server may be waiting for a workdir to be mounted.
    MCP_STARTUP_WAIT_TIMEOUT: '24h',
    ...only(all, FROM_ANYWHERE),
    ...own,
    // The full client would start Codex, and let any local user drive it through its health port.
    TUNNEL_CLIENT_CODEX_APP_SERVER_CMD: '/bin/false',
    HEALTH_UNIX_SOCKET: healthSocket,
  };
  return { program: findClient(all), env, stateDir, healthSocket };
}

/** Runs the client until it ends or a signal comes, and returns the exit status to pass on. */
export async function runTunnel(flags: Flags): Promise<number> {
  const { program, env, stateDir } = planTunnel(flags);
  ensurePrivateDir(stateDir, 'STATE_UNUSABLE');
  const signalled = stopSignal();
  const client = execa(program, ['run'], {
    env,
    extendEnv: false,
    stdio: 'inherit',
    reject: false,
    // Or execa would end this process at a signal, before the client has stopped.
    cleanup: false,
  });
  void signalled.then(() => client.kill());
  const { exitCode, originalMessage } = await client;
  if (originalMessage) throw new Error(`${program} cannot start: ${originalMessage}`);
  return exitCode ?? 1;
}

function findClient(env: Environment): string {
  const PATH = `${env.PATH ?? ''}:${resolvePath('~/.local/bin', env)}`;
  const found = CLIENTS.map((name) => findExecutable(name, { PATH })).find(Boolean);
  if (found) return found.file;
  throw new SettingsError(
    `tunnel-client is not installed. Download it from ${TUNNELS_PAGE} into ~/.local/bin, and make it executable.`,
  );
}

const only = (env: Environment, names: RegExp): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => names.test(name)));
