import { isIPv6 } from 'node:net';
import { z } from 'zod';
import type { Flags } from './flags.js';
import type { Environment } from './settings.js';
import { SettingsError } from './settings-error.js';
import { apiKey, list, parseValue, readVariable, text, wholeNumber } from './values.js';

export interface Address {
  /** As `listen` takes it: an IPv6 address has no brackets. */
  readonly host: string;
  readonly port: number;
}

export interface HttpSettings extends Address {
  /** False with `--no-auth`. */
  readonly auth: boolean;
  /** Absent: the key kept in the state folder. */
  readonly apiKey: string | undefined;
  /** Accepted in the Host header beside loopback's names. Lower case, as `name` or `name:port`. */
  readonly allowedHosts: readonly string[];
}

export function readHttpSettings(flags: Flags, env: Environment): HttpSettings | undefined {
  if (flags.http === undefined) {
    if (flags.auth === false) throw new SettingsError('--no-auth needs --http.');
    return undefined;
  }
  const { host, port } = parseAddress('--http', flags.http);
  const listed = readVariable(env, 'SERVERFS_HTTP_ALLOWED_HOSTS', hostList) ?? [];
  return {
    host,
    port,
    auth: flags.auth !== false,
    apiKey: readVariable(env, 'SERVERFS_HTTP_API_KEY', apiKey),
    allowedHosts: ['0.0.0.0', '::'].includes(host) ? listed : [...listed, hostInUrl(host)],
  };
}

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

const hostList = list.pipe(
  z.array(
    text
      .toLowerCase()
      .regex(
        /^(?:\[[\da-f:.]+\]|[\w.-]+)(?::\d+)?$/,
        'must list names such as files.example.com or mcp:8000',
      ),
  ),
);
