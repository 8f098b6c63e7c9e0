import { domainToASCII } from 'node:url';
import { z } from 'zod';
import { type Address, parseAddress } from './http.js';
import type { Environment } from './settings.js';
import { SettingsError } from './settings-error.js';
import {
  boolean,
  count,
  DEFAULT_TRANSFER_BYTES,
  list,
  readVariable,
  secondsAsMs,
  text,
  transferBytes,
  wholeNumber,
} from './values.js';

export interface HostPolicy {
  /** In lower-case IDNA form, without a trailing dot. */
  readonly allowedHosts: readonly string[];
  readonly allowOpenAiBlobs: boolean;
}

/** All that the sidecar knows. It has no workdirs. */
export interface IngressSettings {
  readonly hosts: HostPolicy;
  readonly maxBytes: number;
  readonly maxRedirects: number;
  /** For the whole download, redirects included. */
  readonly fetchTimeoutMs: number;
}

export const readIngressSettings = (env: Environment): IngressSettings => ({
  hosts: readHostPolicy(env),
  maxBytes:
    readVariable(env, 'SERVERFS_MAX_BINARY_TRANSFER_BYTES', transferBytes) ??
    // The sidecar once had a limit of its own, and an old `.env` may set only that.
    readVariable(env, 'SERVERFS_FILE_INGRESS_MAX_BYTES', transferBytes) ??
    DEFAULT_TRANSFER_BYTES,
  maxRedirects: readVariable(env, 'SERVERFS_FILE_INGRESS_MAX_REDIRECTS', count) ?? 3,
  fetchTimeoutMs:
    readVariable(env, 'SERVERFS_FILE_INGRESS_FETCH_TIMEOUT_SECONDS', secondsAsMs) ?? 30_000,
});

/** Loopback unless `--listen` says otherwise, since the sidecar asks for no key. */
export function readIngressAddress(listen: string | undefined, env: Environment): Address {
  const port = readVariable(env, 'SERVERFS_FILE_INGRESS_PORT', wholeNumber(1, 65_535)) ?? 8081;
  return parseAddress('--listen', listen ?? String(port));
}

const HOSTS = 'SERVERFS_FILE_INGRESS_ALLOWED_HOSTS';
const OPENAI_BLOBS = 'SERVERFS_FILE_INGRESS_ALLOW_OPENAI_BLOB_HOSTS';

function readHostPolicy(env: Environment): HostPolicy {
  const allowedHosts = readVariable(env, HOSTS, list.pipe(z.array(hostName))) ?? [];
  const allowOpenAiBlobs = readVariable(env, OPENAI_BLOBS, boolean) ?? false;
  if (allowedHosts.length === 0 && !allowOpenAiBlobs) {
    throw new SettingsError(
      `no host is allowed. Set ${OPENAI_BLOBS}=true for ChatGPT, or list hosts in ${HOSTS}.`,
    );
  }
  return { allowedHosts, allowOpenAiBlobs };
}

const NOT_A_HOST = 'must list exact host names such as files.example.com: no *, URL or port';

const hostName = text
  .regex(/^[^/\\?#]+$/, NOT_A_HOST)
  .transform((typed) => domainToASCII(typed).replace(/\.$/, ''))
  .pipe(text.regex(/^[\w-]+(?:\.[\w-]+)*$/, NOT_A_HOST));
