import { z } from 'zod';
import { DEFAULT_TASK_LIMITS } from '../../contract/limits.js';
import { jsonCount, jsonId, jsonPath } from '../../contract/settings/json-values.js';
import type { SettingTable } from '../../contract/settings/setting.js';
import {
  apiKey,
  count,
  httpUrl,
  MAX_TIMER_SECONDS,
  oneOf,
  text,
  wholeNumber,
} from '../../contract/settings/values.js';

const SECONDS_PER_HOUR = 3600;
const APPROVERS = ['chat', 'owner'] as const;

/** Each row is a field of `BridgeSettings`. */
export const BRIDGE = {
  allowedPeerUid: {
    name: 'AGENT_PEER_UID',
    schema: wholeNumber(0),
    json: { key: 'allowed_peer_uid', schema: jsonId },
    text: 'The user who may use [the socket](bridge.md#the-socket)',
  },
  allowedPeerGid: {
    name: 'AGENT_PEER_GID',
    schema: wholeNumber(0),
    json: { key: 'allowed_peer_gid', schema: jsonId },
    text: 'The group that may use it',
  },
  approvals: {
    name: 'AGENT_APPROVALS',
    schema: oneOf(APPROVERS),
    json: { key: 'approvals', schema: z.enum(APPROVERS) },
    default: 'chat',
    text: 'With `owner`, only you can [approve](tasks.md#only-the-owner-approves)',
  },
  maxCopiesBytes: {
    name: 'AGENT_MAX_COPIES_BYTES',
    schema: count,
    json: { key: 'max_copies_bytes', schema: jsonCount },
    default: 10 * 2 ** 30,
    text: 'The disk for all [private copies](copies.md#discard)',
  },
  notifyUrl: {
    name: 'NOTIFY_URL',
    schema: httpUrl,
    json: { key: 'notify_url', schema: httpUrl },
    text: 'Gets [notices](tasks.md#notices)',
  },
} satisfies SettingTable;

/** The task limits that a user can change. */
export const TASK_LIMITS = {
  task_timeout_seconds: {
    name: 'AGENT_TASK_TIMEOUT_SECONDS',
    schema: wholeNumber(1, MAX_TIMER_SECONDS),
    json: { key: 'limits.task_timeout_seconds', schema: jsonCount.max(MAX_TIMER_SECONDS) },
    default: DEFAULT_TASK_LIMITS.task_timeout_seconds,
    text: 'How long a task may take',
  },
  interaction_timeout_seconds: {
    name: 'AGENT_INTERACTION_TIMEOUT_SECONDS',
    schema: wholeNumber(1, MAX_TIMER_SECONDS),
    json: { key: 'limits.interaction_timeout_seconds', schema: jsonCount.max(MAX_TIMER_SECONDS) },
    default: DEFAULT_TASK_LIMITS.interaction_timeout_seconds,
    text: 'How long an approval or question waits',
  },
  max_active_tasks: {
    name: 'AGENT_MAX_ACTIVE_TASKS',
    schema: count,
    json: { key: 'limits.max_active_tasks', schema: jsonCount },
    default: DEFAULT_TASK_LIMITS.max_active_tasks,
    text: 'The most tasks at once',
  },
  retention_seconds: {
    name: 'AGENT_TASK_RETENTION_HOURS',
    schema: wholeNumber(1, 876_000).transform((hours) => hours * SECONDS_PER_HOUR),
    json: { key: 'limits.retention_seconds', schema: jsonCount },
    default: DEFAULT_TASK_LIMITS.retention_seconds / SECONDS_PER_HOUR,
    text: 'How long an ended task or a change is kept after its last use',
  },
} satisfies SettingTable;

export const JEV = {
  apiKey: {
    name: 'JEV_API_KEY',
    schema: apiKey,
    json: { key: 'jev.api_key', schema: apiKey.nullable() },
    text: 'Turns on [advice from Jev](models.md#advice-from-jev)',
  },
  baseUrl: {
    name: 'JEV_BASE_URL',
    schema: httpUrl,
    default: 'https://api.typesafe.ai',
    text: "Jev's address",
  },
} satisfies SettingTable;

/** These have no fixed default. `private-paths.ts` works it out from how ServerFS was started. */
export const PATHS = {
  stateDir: {
    name: 'AGENT_BRIDGE_STATE_DIR',
    schema: text,
    json: { key: 'state_dir', schema: jsonPath },
    text: 'The [state folder](#state-folder)',
  },
  socketPath: {
    name: 'AGENT_BRIDGE_SOCKET',
    schema: text,
    json: { key: 'socket_path', schema: jsonPath },
    text: "The Bridge's socket",
  },
  hostSocketDir: {
    name: 'AGENT_BRIDGE_HOST_SOCKET_DIR',
    schema: text,
    text: 'The folder on the host that holds `bridge.sock`, which Compose mounts',
  },
} satisfies SettingTable;
