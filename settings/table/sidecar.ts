import type { SettingTable } from '../../contract/settings/setting.js';
import {
  boolean,
  count,
  exactHostList,
  secondsAsMs,
  transferBytes,
  wholeNumber,
} from '../../contract/settings/values.js';
import { WORKDIR } from './workdirs.js';

export const SIDECAR_HOSTS = {
  allowedHosts: {
    name: 'FILE_INGRESS_ALLOWED_HOSTS',
    schema: exactHostList,
    text: 'Exact host names to download from',
  },
  allowOpenAiBlobs: {
    name: 'FILE_INGRESS_ALLOW_OPENAI_BLOB_HOSTS',
    schema: boolean,
    default: false,
    text: "Allow the hosts of ChatGPT's attachments",
  },
} satisfies SettingTable;

/** Each row is a field of `IngressSettings`. */
export const SIDECAR = {
  maxRedirects: {
    name: 'FILE_INGRESS_MAX_REDIRECTS',
    schema: count,
    default: 3,
    text: 'The most redirects',
  },
  fetchTimeoutMs: {
    name: 'FILE_INGRESS_FETCH_TIMEOUT_SECONDS',
    schema: secondsAsMs,
    default: 30,
    text: 'How long one download may take, redirects included',
  },
} satisfies SettingTable;

/** Another setting or a flag can replace each of these. */
export const SIDECAR_FALLBACKS = {
  maxBytes: {
    name: 'FILE_INGRESS_MAX_BYTES',
    schema: transferBytes,
    default: WORKDIR.maxBinaryTransferBytes.default,
    text: 'Counts only if `SERVERFS_MAX_BINARY_TRANSFER_BYTES` is unset',
  },
  port: {
    name: 'FILE_INGRESS_PORT',
    schema: wholeNumber(1, 65_535),
    default: 8081,
    text: 'The port on loopback, unless `--listen` gives an address',
  },
} satisfies SettingTable;
