import type { Environment } from '../contract/environment.js';
import type { ValuesOf } from '../contract/settings/setting.js';
import { type Address, parseAddress } from './http.js';
import { findSetting, readSetting, readSettings, variableName } from './read-setting.js';
import { SettingsError } from './settings-error.js';
import { SIDECAR, SIDECAR_FALLBACKS, SIDECAR_HOSTS } from './table/sidecar.js';
import { WORKDIR } from './table/workdirs.js';

export interface HostPolicy {
  /** In lower-case IDNA form, without a trailing dot. */
  readonly allowedHosts: readonly string[];
  readonly allowOpenAiBlobs: boolean;
}

/** The settings of the sidecar, which has no workdirs. */
export interface IngressSettings extends ValuesOf<typeof SIDECAR> {
  readonly hosts: HostPolicy;
  readonly maxBytes: number;
}

export const readIngressSettings = (env: Environment): IngressSettings => ({
  hosts: readHostPolicy(env),
  maxBytes:
    findSetting(WORKDIR.maxBinaryTransferBytes, { env })?.value ??
    readSetting(SIDECAR_FALLBACKS.maxBytes, { env }),
  ...readSettings(SIDECAR, { env }),
});

/** Loopback unless `--listen` says otherwise, since the sidecar asks for no key. */
export function readIngressAddress(listen: string | undefined, env: Environment): Address {
  const port = readSetting(SIDECAR_FALLBACKS.port, { env });
  return parseAddress('--listen', listen ?? String(port));
}

function readHostPolicy(env: Environment): HostPolicy {
  const { allowedHosts = [], allowOpenAiBlobs } = readSettings(SIDECAR_HOSTS, { env });
  if (allowedHosts.length === 0 && !allowOpenAiBlobs) {
    throw new SettingsError(
      `no host is allowed. Set ${variableName(SIDECAR_HOSTS.allowOpenAiBlobs)}=true for ChatGPT, or list hosts in ${variableName(SIDECAR_HOSTS.allowedHosts)}.`,
    );
  }
  return { allowedHosts, allowOpenAiBlobs };
}
