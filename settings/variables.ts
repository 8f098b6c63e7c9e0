import type { RuntimeName } from '../contract/runtimes.js';
import type { Environment } from './settings.js';

/** The name of a variable that may be read. The compiler thus keeps the lists below complete. */
export type Variable = `SERVERFS_${GlobalSuffix}` | `WORKDIR_${string}_${SlotSuffix}`;

export type InheritedSuffix = (typeof INHERITED)[number];
export type SlotSuffix = (typeof OF_A_SLOT)[number];
export type GlobalSuffix = (typeof GLOBAL)[number];
export type RuntimePrefix = Uppercase<RuntimeName>;

export const hasOurPrefix = (name: string): boolean => PREFIX.test(name);

/** A misspelt name is no error, as it may be another release's, but it can leave a secret readable. */
export const unknownVariableNotices = (env: Environment): string[] =>
  Object.keys(env)
    .filter((name) => hasOurPrefix(name) && env[name]?.trim() && !isKnown(name))
    .map((name) => `${name} has no effect: ServerFS has no such setting. Check its spelling.`);

const PREFIX = /^(?:SERVERFS|WORKDIR_\d+)_/;

function isKnown(name: string): boolean {
  const suffixes: readonly string[] = name.startsWith('SERVERFS_') ? GLOBAL : OF_A_SLOT;
  return suffixes.includes(name.replace(PREFIX, ''));
}

/** These have a global form, which a slot's own overrides. */
const INHERITED = [
  'AGENT_MODE',
  'AGENT_RUNTIMES',
  'ALLOW_HIDDEN',
  'BINARY_TRANSFER_ENABLED',
  'DISABLE_DEFAULT_DENY',
  'EXTRA_DENY_GLOBS',
  'MAX_BINARY_TRANSFER_BYTES',
  'MAX_READ_BYTES',
  'MAX_READ_LINES',
  'MAX_WRITE_BYTES',
] as const;

const OF_A_SLOT = [...INHERITED, 'ALIAS', 'DESCRIPTION', 'PATH', 'READ_ONLY'] as const;

const GLOBAL = [
  ...INHERITED,
  'AGENT_BRIDGE_ENABLED',
  'AGENT_BRIDGE_HOST_SOCKET_DIR',
  'AGENT_BRIDGE_SOCKET',
  'AGENT_BRIDGE_STATE_DIR',
  'AGENT_BRIDGE_TIMEOUT_SECONDS',
  'AGENT_INTERACTION_TIMEOUT_SECONDS',
  'AGENT_LOCK_DIR',
  'AGENT_LOCK_HOST_DIR',
  'AGENT_MAX_ACTIVE_TASKS',
  'AGENT_PEER_GID',
  'AGENT_PEER_UID',
  'AGENT_TASK_RETENTION_HOURS',
  'AGENT_TASK_TIMEOUT_SECONDS',
  'CLAUDE_BIN',
  'CLAUDE_CATALOG',
  'CLAUDE_PROBE_TIMEOUT_SECONDS',
  'CODEX_AUTOSTART',
  'CODEX_BIN',
  'CODEX_HOME',
  'CODEX_PROBE_TIMEOUT_SECONDS',
  'CODEX_REQUEST_TIMEOUT_SECONDS',
  'DEFAULT_LIST_LIMIT',
  'DEFAULT_SEARCH_RESULTS',
  'EXTRA_TOOLS',
  'FILE_INGRESS_ALLOWED_HOSTS',
  'FILE_INGRESS_ALLOW_OPENAI_BLOB_HOSTS',
  'FILE_INGRESS_ENABLED',
  'FILE_INGRESS_FETCH_TIMEOUT_SECONDS',
  'FILE_INGRESS_MAX_BYTES',
  'FILE_INGRESS_MAX_REDIRECTS',
  'FILE_INGRESS_PORT',
  'FILE_INGRESS_TIMEOUT_SECONDS',
  'FILE_INGRESS_URL',
  'GID',
  'HTTP_ALLOWED_HOSTS',
  'HTTP_API_KEY',
  'JEV_API_KEY',
  'JEV_BASE_URL',
  'LOG_LEVEL',
  'MAX_EDITS_PER_CALL',
  'MAX_LIST_ENTRIES',
  'MAX_SEARCH_RESULTS',
  'MAX_WALK_ENTRIES',
  'QODER_BIN',
  'QODER_PROBE_TIMEOUT_SECONDS',
  'SEARCH_MAX_FILE_BYTES',
  'SEARCH_TIMEOUT_SECONDS',
  'UID',
  // Compose reads the first. The Bridge sets the second for an agent, which may run ServerFS.
  'IMAGE',
  'TASK_ID',
] as const;
