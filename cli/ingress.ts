import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../contract/errors.js';
import type { Network } from '../ingress/network.js';
import { createIngressServer } from '../ingress/server.js';
import { readEnvironment } from '../settings/environment.js';
import { hostInUrl } from '../settings/http.js';
import { readIngressAddress, readIngressSettings } from '../settings/ingress.js';
import { readLogLevel } from '../settings/log-level.js';
import { SettingsError } from '../settings/settings-error.js';
import { unknownVariableNotices } from '../settings/variables.js';
import { createLog } from './log.js';
import { stopSignal } from './stop-signal.js';

export interface IngressFlags {
  readonly listen?: string;
  readonly envFile?: string;
}

/** Serves until a signal comes, then lets the downloads under way finish. */
export async function runIngress(flags: IngressFlags, network: Network): Promise<void> {
  const env = readEnvironment(flags.envFile);
  const settings = readIngressSettings(env);
  const { host, port } = readIngressAddress(flags.listen, env);
  const log = createLog(readLogLevel(env));
  const signalled = stopSignal();
  for (const notice of unknownVariableNotices(env)) log.warn('setting_ignored', { notice });

  const server = createIngressServer(settings, network);
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new SettingsError(`--listen: ${messageOf(error)}`);
  });
  log.info('startup', {
    url: `http://${hostInUrl(host)}:${(server.address() as AddressInfo).port}`,
    allowed_hosts: settings.hosts.allowedHosts.length,
    allow_openai_blob_hosts: settings.hosts.allowOpenAiBlobs,
    max_bytes: settings.maxBytes,
  });

  const reason = await signalled;
  await once(server.close(), 'close');
  log.info('shutdown', { reason });
}
