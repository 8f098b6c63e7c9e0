import { agentMode } from '../../contract/runtimes.js';
import { jsonBoolean, jsonPath } from '../../contract/settings/json-values.js';
import type { SettingTable } from '../../contract/settings/setting.js';
import {
  alias,
  boolean,
  count,
  denyGlobs,
  oneOf,
  text,
  transferBytes,
} from '../../contract/settings/values.js';
import { jsonRuntimeList, runtimeList } from '../runtime-settings.js';

/** The settings that put a folder in a slot. */
export const SLOT = {
  alias: {
    name: 'ALIAS',
    scope: 'workdir',
    schema: alias,
    json: { key: 'alias', schema: alias, required: true },
    text: 'A letter, then up to 31 letters, digits, `_` or `-`. Unique. A slot without one is unused',
  },
  path: {
    name: 'PATH',
    scope: 'workdir',
    schema: text,
    json: { key: 'host_path', schema: jsonPath, required: true },
    text: 'The folder. If unset, `/workdirs/XX`, where Compose mounts it',
  },
  description: {
    name: 'DESCRIPTION',
    scope: 'workdir',
    schema: text,
    text: 'Shown by `list_workdirs`',
  },
  readOnly: {
    name: 'READ_ONLY',
    scope: 'workdir',
    schema: boolean,
    json: { key: 'read_only', schema: jsonBoolean },
    default: true,
    text: 'Refuse every change',
  },
} satisfies SettingTable;

export const FILTERS = {
  allowHidden: {
    name: 'ALLOW_HIDDEN',
    scope: 'inherited',
    schema: boolean,
    default: false,
    text: 'Show names that begin with a dot',
  },
  disableDefaultDeny: {
    name: 'DISABLE_DEFAULT_DENY',
    scope: 'inherited',
    schema: boolean,
    default: false,
    text: 'Turn off the built-in list of secrets',
  },
  extraDenyGlobs: {
    name: 'EXTRA_DENY_GLOBS',
    scope: 'inherited',
    schema: denyGlobs,
    text: "More [paths to deny](files.md#filters). A slot's list adds to the global one",
  },
} satisfies SettingTable;

/** Each row is a field of `Workdir`. */
export const WORKDIR = {
  maxReadBytes: {
    name: 'MAX_READ_BYTES',
    scope: 'inherited',
    schema: count,
    default: 524_288,
    text: 'The most bytes in one page of text',
  },
  maxReadLines: {
    name: 'MAX_READ_LINES',
    scope: 'inherited',
    schema: count,
    default: 500,
    text: 'The most lines in one page of text',
  },
  maxWriteBytes: {
    name: 'MAX_WRITE_BYTES',
    scope: 'inherited',
    schema: count,
    default: 1_048_576,
    text: 'The largest text file to create or edit',
  },
  binaryTransfer: {
    name: 'BINARY_TRANSFER_ENABLED',
    scope: 'inherited',
    schema: boolean,
    default: false,
    text: 'Allow binary downloads and uploads',
  },
  maxBinaryTransferBytes: {
    name: 'MAX_BINARY_TRANSFER_BYTES',
    scope: 'inherited',
    schema: transferBytes,
    default: 8_388_608,
    text: 'The largest download or upload, at most 256 MiB. The global value also limits the ingress sidecar',
  },
} satisfies SettingTable;

export const UNATTENDED = {
  allowsUnattended: {
    name: 'AGENT_ALLOW_UNATTENDED',
    scope: 'inherited',
    schema: boolean,
    default: false,
    text: 'Where only the owner approves, a chat may still use `unattended` and `accept_edits` here',
  },
} satisfies SettingTable;

export const AGENT_POLICY = {
  mode: {
    name: 'AGENT_MODE',
    scope: 'inherited',
    schema: oneOf(agentMode.options),
    json: { key: 'agent_mode', schema: agentMode },
    default: 'disabled',
    text: 'The most that a task may do: `review` reads; `workspace-write` needs a writable workdir',
  },
  runtimes: {
    name: 'AGENT_RUNTIMES',
    scope: 'inherited',
    schema: runtimeList,
    json: { key: 'agent_runtimes', schema: jsonRuntimeList },
    text: 'The [runtimes](runtimes.md) that may work here. Required once the mode is not `disabled`',
  },
} satisfies SettingTable;
