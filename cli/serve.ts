import type { ConsoleServices } from '../console/routes.js';
import { messageOf } from '../contract/errors.js';
import type { Log } from '../contract/log.js';
import { maxMessageBytes } from '../mcp/message-limit.js';
import { createServerFactory } from '../mcp/server.js';
import type { ScopedTool } from '../mcp/tool.js';
import { createToolTable } from '../mcp/tool-table.js';
import type { Endpoint } from '../mcp/transports/endpoint.js';
import type { Flags } from '../settings/flags.js';
import { readServeSettings, type ServeSettings } from '../settings/read-serve-settings.js';
import { SettingsError } from '../settings/settings-error.js';
import { openBridge } from './bridge/open-bridge.js';
import { reportMissingAgents } from './bridge/report-missing-agents.js';
import { createLog } from './log.js';
import { stopSignal } from './stop-signal.js';
import { keepWorkdirsOffPath } from './trusted-path.js';

/** Serves until stdin ends or a signal comes. */
export async function serve(flags: Flags): Promise<void> {
  const settings = readOrReport(flags);
  keepWorkdirsOffPath(settings.server.workdirs);
  const log = createLog(settings.logLevel);
  const signalled = stopSignal();
  for (const notice of settings.notices) log.warn('setting_ignored', { notice });
  if (settings.server.workdirs.length === 0) log.warn('no_workdirs');

  const bridge = await openBridge(settings, log);
  let endpoint: Endpoint | undefined;
  try {
    const keys = bridge && (await import('../bridge/owner-key.js'));
    const ownerKey = (): string | undefined => keys?.readOwnerKey(settings.stateDir);
    const tools = await createToolTable(settings.server, bridge, log, ownerKey);
    endpoint = await listen(tools, settings, log, bridge && { bridge, log, ownerKey });
    log.info('startup', { ...settings.summary, ...endpoint.fields });
    if (bridge && settings.hostedBridge) void reportMissingAgents(bridge, settings.hostedBridge);
    log.info('shutdown', { reason: await Promise.race([signalled, endpoint.ended]) });
  } finally {
    // The Bridge goes first, so that a call which waits on a task still hears how it ended.
    await bridge?.stop();
    await endpoint?.close();
  }
  // Output that nobody reads would keep the process alive.
  setTimeout(() => process.exit(), FLUSH_MS).unref();
}

const FLUSH_MS = 2000;

function readOrReport(flags: Flags): ServeSettings {
  try {
    const settings = readServeSettings(flags);
    if (settings.server.workdirs.length === 0 && !settings.http && process.stdin.isTTY) {
      throw new SettingsError('name a folder to serve, as in `serverfs ~/notes`. See --help.');
    }
    return settings;
  } catch (error) {
    // A deployment's log is read by a program. Whoever typed a DIR needs only the plain line.
    if (!flags.dirs?.length && !process.stderr.isTTY) {
      createLog('ERROR').error('startup_failed', { reason: messageOf(error) });
    }
    throw error;
  }
}

async function listen(
  tools: readonly ScopedTool[],
  settings: ServeSettings,
  log: Log,
  forConsole: ConsoleServices | undefined,
): Promise<Endpoint> {
  const withoutLogins =
    forConsole && (await import('../mcp/without-logins.js')).createWithoutLogins(forConsole.bridge);
  const factory = createServerFactory(settings.server, tools, log, withoutLogins);
  const maxBytes = maxMessageBytes(settings.server.workdirs);
  if (!settings.http) {
    const { listenOnStdio } = await import('../mcp/transports/stdio.js');
    return listenOnStdio(factory, maxBytes, log);
  }
  const { listenOnHttp } = await import('../mcp/transports/http.js');
  const { openOAuth } = await import('./open-oauth.js');
  const { readOrCreateKey } = await import('./http-key.js');
  const { auth, apiKey } = settings.http;
  const kept = auth && apiKey === undefined ? readOrCreateKey(settings.stateDir) : undefined;
  const key = auth ? (apiKey ?? kept?.key) : undefined;
  const oauth = await openOAuth(settings, tools, log);
  const { publicUrl } = settings.http;
  const serveConsole =
    publicUrl && oauth && forConsole
      ? (await import('../console/public.js')).createPublicConsole(
          forConsole,
          publicUrl,
          oauth.server.owner,
        )
      : undefined;
  const options = { ...settings.http, key, maxBytes, oauth, serveConsole };
  const endpoint = await listenOnHttp(factory, options, log);
  return { ...endpoint, fields: { ...endpoint.fields, key_file: kept?.file } };
}
