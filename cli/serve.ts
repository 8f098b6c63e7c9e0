import { messageOf } from '../contract/errors.js';
import type { Log } from '../contract/log.js';
import { maxMessageBytes } from '../mcp/message-limit.js';
import { createServerFactory, type ServerFactory } from '../mcp/server.js';
import type { Endpoint } from '../mcp/transports/endpoint.js';
import type { Flags } from '../settings/flags.js';
import { readServeSettings, type ServeSettings } from '../settings/read-serve-settings.js';
import { SettingsError } from '../settings/settings-error.js';
import { createLog } from './log.js';
import { stopSignal } from './stop-signal.js';

/** Serves until stdin ends or a signal comes. */
export async function serve(flags: Flags): Promise<void> {
  const settings = readOrReport(flags);
  const log = createLog(settings.logLevel);
  const signalled = stopSignal();
  for (const notice of settings.notices) log.warn('setting_ignored', { notice });

  const factory = createServerFactory([], log);
  const endpoint = await listen(factory, settings, log);
  log.info('startup', { ...settings.summary, ...endpoint.fields });

  const reason = await Promise.race([signalled, endpoint.ended]);
  await endpoint.close();
  log.info('shutdown', { reason });
}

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
  factory: ServerFactory,
  settings: ServeSettings,
  log: Log,
): Promise<Endpoint> {
  const maxBytes = maxMessageBytes(settings.server.workdirs);
  if (!settings.http) {
    const { listenOnStdio } = await import('../mcp/transports/stdio.js');
    return listenOnStdio(factory, maxBytes, log);
  }
  const { listenOnHttp } = await import('../mcp/transports/http.js');
  const { httpKey } = await import('./http-key.js');
  const { auth, apiKey } = settings.http;
  const key = auth ? (apiKey ?? httpKey(settings.stateDir, log)) : undefined;
  return listenOnHttp(factory, { ...settings.http, key, maxBytes }, log);
}
