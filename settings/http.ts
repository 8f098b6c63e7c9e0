import { isIPv6 } from 'node:net';
import type { Environment } from '../contract/environment.js';
import type { ValuesOf } from '../contract/settings/setting.js';
import { wholeNumber } from '../contract/settings/values.js';
import type { Flags } from './flags.js';
import { parseValue } from './parse-value.js';
import { readSetting, readSettings } from './read-setting.js';
import { SettingsError } from './settings-error.js';
import { HTTP } from './table/server.js';

export interface Address {
  /** As `listen` takes it: an IPv6 address has no brackets. */
  readonly host: string;
  readonly port: number;
}

export interface HttpSettings extends Address, ValuesOf<typeof HTTP> {
  /** False with `--no-auth`. */
  readonly auth: boolean;
  /** Accepted in the Host header beside loopback's names. Lower case, as `name` or `name:port`. */
  readonly allowedHosts: string[];
}

export function readHttpSettings(flags: Flags, env: Environment): HttpSettings | undefined {
  if (flags.http === undefined) {
    if (flags.auth === false) throw new SettingsError('--no-auth needs --http.');
    if (flags.publicUrl !== undefined) throw new SettingsError('--public-url needs --http.');
    return undefined;
  }
  const { host, port } = parseAddress('--http', flags.http);
  const values = readSettings(HTTP, { env });
  const publicUrl = readPublicUrl(flags, env);
  if (publicUrl && flags.auth === false) {
    throw new SettingsError(
      '--public-url (or SERVERFS_PUBLIC_URL) cannot go with --no-auth, which would let anybody in.',
    );
  }
  const listed = [
    ...(values.allowedHosts ?? []),
    ...(publicUrl ? [new URL(publicUrl).hostname] : []),
  ];
  return {
    ...values,
    host,
    port,
    publicUrl,
    auth: flags.auth !== false,
    allowedHosts: ['0.0.0.0', '::'].includes(host) ? listed : [...listed, hostInUrl(host)],
  };
}

export const readPublicUrl = (flags: Flags, env: Environment): string | undefined =>
  flags.publicUrl === undefined
    ? readSetting(HTTP.publicUrl, { env })
    : parseValue('--public-url', flags.publicUrl, HTTP.publicUrl.schema);

/** Reads `[HOST:]PORT`. Port 0 asks for any free one. */
export function parseAddress(flag: string, typed: string): Address {
  const [, ipv6, name, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]+)):)?(\d+)$/i.exec(typed) ?? [];
  if (port === undefined) {
    throw new SettingsError(`${flag} takes PORT or HOST:PORT, not ${JSON.stringify(typed)}.`);
  }
  return {
    host: (ipv6 ?? name ?? '127.0.0.1').toLowerCase(),
    port: parseValue(`the port of ${flag}`, port, wholeNumber(0, 65_535)),
  };
}

export const hostInUrl = (host: string): string => (isIPv6(host) ? `[${host}]` : host);
