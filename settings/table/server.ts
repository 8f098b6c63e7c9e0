import { jsonBoolean } from '../../contract/settings/json-values.js';
import type { SettingTable } from '../../contract/settings/setting.js';
import {
  apiKey,
  boolean,
  count,
  hostList,
  oneOf,
  publicUrl,
  secondsAsMs,
  sidecarUrl,
} from '../../contract/settings/values.js';

/** From the least severe. */
export const LOG_LEVELS = ['DEBUG', 'INFO', 'WARNING', 'ERROR'] as const;

export const LOG = {
  level: {
    name: 'LOG_LEVEL',
    schema: oneOf(LOG_LEVELS),
    default: 'INFO',
    text: '`DEBUG`, `INFO`, `WARNING` or `ERROR`',
  },
} satisfies SettingTable;

/** The settings that turn on tool groups and features of the Bridge. */
export const SWITCHES = {
  extras: {
    name: 'EXTRA_TOOLS',
    schema: boolean,
    json: { key: 'extra_tools', schema: jsonBoolean },
    default: false,
    text: 'As `--extras`',
  },
  git: {
    name: 'GIT',
    schema: boolean,
    default: false,
    text: 'As `--git`',
  },
  gitPush: {
    name: 'GIT_PUSH',
    schema: boolean,
    default: false,
    text: 'The git tools, with [pushing](git.md#pushing)',
  },
  cards: {
    name: 'CARDS',
    schema: boolean,
    default: false,
    text: 'As `--cards`',
  },
} satisfies SettingTable;

export const CARDS = {
  asOwner: {
    name: 'CARDS_AS_OWNER',
    schema: boolean,
    default: false,
    text: "A press on a [card](console.md#cards) counts as the owner's",
  },
} satisfies SettingTable;

export const HISTORY = {
  maxBytes: {
    name: 'HISTORY_MAX_BYTES',
    schema: count,
    default: 4_294_967_296,
    text: 'The size of [the history](undo.md#how-long-it-is-kept)',
  },
} satisfies SettingTable;

/** Each row is a field of `ServerSettings['limits']`. */
export const FILE_LIMITS = {
  defaultListLimit: {
    name: 'DEFAULT_LIST_LIMIT',
    schema: count,
    default: 100,
    text: 'Entries in a page of `list_directory`',
  },
  maxListEntries: {
    name: 'MAX_LIST_ENTRIES',
    schema: count,
    default: 500,
    text: 'The most entries in such a page',
  },
  defaultSearchResults: {
    name: 'DEFAULT_SEARCH_RESULTS',
    schema: count,
    default: 50,
    text: 'Results in a page of `find_files` or `search_text`',
  },
  maxSearchResults: {
    name: 'MAX_SEARCH_RESULTS',
    schema: count,
    default: 100,
    text: 'The most results in such a page',
  },
  maxWalkEntries: {
    name: 'MAX_WALK_ENTRIES',
    schema: count,
    default: 200_000,
    text: 'The most entries that one `find_files` visits',
  },
  searchTimeoutMs: {
    name: 'SEARCH_TIMEOUT_SECONDS',
    schema: secondsAsMs,
    default: 15,
    text: 'How long one search may take',
  },
  searchMaxFileBytes: {
    name: 'SEARCH_MAX_FILE_BYTES',
    schema: count,
    default: 52_428_800,
    text: 'Larger files are not searched',
  },
  maxEditsPerCall: {
    name: 'MAX_EDITS_PER_CALL',
    schema: count,
    default: 50,
    text: 'The most edits in one `edit_text_file`',
  },
} satisfies SettingTable;

/** Each row is a field of `HttpSettings`. They are read only with `--http`. */
export const HTTP = {
  allowedHosts: {
    name: 'HTTP_ALLOWED_HOSTS',
    schema: hostList,
    text: '`Host` values accepted beside loopback and the bound address, as `name` or `name:port`',
  },
  apiKey: {
    name: 'HTTP_API_KEY',
    schema: apiKey,
    text: 'The [bearer key](clients.md#http). If unset, one is made',
  },
  publicUrl: {
    name: 'PUBLIC_URL',
    schema: publicUrl,
    text: 'As `--public-url`',
  },
} satisfies SettingTable;

/** How the server reaches the ingress sidecar. */
export const FILE_INGRESS = {
  enabled: {
    name: 'FILE_INGRESS_ENABLED',
    schema: boolean,
    default: false,
    text: 'Let `upload_binary_file` take a ChatGPT attachment',
  },
  url: {
    name: 'FILE_INGRESS_URL',
    schema: sidecarUrl,
    default: 'http://serverfs-file-ingress:8081',
    text: "The sidecar's address",
  },
  timeoutMs: {
    name: 'FILE_INGRESS_TIMEOUT_SECONDS',
    schema: secondsAsMs,
    default: 30,
    text: 'How long to wait for the sidecar',
  },
} satisfies SettingTable;

/** How the server reaches a Bridge that runs in another process. */
export const REMOTE_BRIDGE = {
  enabled: {
    name: 'AGENT_BRIDGE_ENABLED',
    schema: boolean,
    default: false,
    text: 'Use a Bridge that runs apart from the server. Without `--agents`, required if any agent mode is set',
  },
  timeoutMs: {
    name: 'AGENT_BRIDGE_TIMEOUT_SECONDS',
    schema: secondsAsMs,
    default: 30,
    text: 'How long one call to that Bridge may take, on top of its `wait_seconds`',
  },
} satisfies SettingTable;
