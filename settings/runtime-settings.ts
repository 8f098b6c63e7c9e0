import { RUNTIME_NAMES, type RuntimeName } from '../contract/runtimes.js';
import {
  jsonBoolean,
  jsonCount,
  jsonPath,
  jsonSecondsAsMs,
  jsonText,
} from '../contract/settings/json-values.js';
import type { Setting, SettingTable } from '../contract/settings/setting.js';
import { boolean, count, secondsAsMs, text } from '../contract/settings/values.js';
import { existingFolder, resolvePath } from './paths.js';
import {
  findSetting,
  givenValues,
  readSetting,
  readSettings,
  type Sources,
} from './read-setting.js';
import type { BridgeSettings } from './settings.js';

const enabledRow = (runtime: RuntimeName) =>
  ({
    schema: boolean,
    json: { key: `${runtime}.enabled`, schema: jsonBoolean },
    default: false,
    text: 'Without `--config`, a runtime is on if a workdir lists it',
  }) satisfies Setting;

const commonRows = (runtime: RuntimeName, command: string) =>
  ({
    bin: {
      name: `${runtime.toUpperCase()}_BIN`,
      schema: text,
      json: { key: `${runtime}.${runtime}_bin`, schema: jsonText },
      default: command,
      text: 'A path, or a name to find on the `PATH`',
    },
    probeTimeoutMs: {
      name: `${runtime.toUpperCase()}_PROBE_TIMEOUT_SECONDS`,
      schema: secondsAsMs,
      json:
        runtime === 'codex'
          ? undefined
          : { key: `${runtime}.probe_timeout_seconds`, schema: jsonSecondsAsMs },
      default: 5,
      text: 'How long to wait for its version',
    },
    idleTimeoutMs: {
      schema: secondsAsMs,
      json: { key: `${runtime}.event_idle_timeout_seconds`, schema: jsonSecondsAsMs },
      text: "How long the agent may stay silent. If unset, until the task's deadline",
    },
  }) satisfies SettingTable;

const CODEX = {
  ...commonRows('codex', 'codex'),
  home: {
    name: 'CODEX_HOME',
    schema: text,
    json: { key: 'codex.codex_home', schema: jsonPath.nullable() },
    text: "Codex's home folder, which must exist. If unset, Codex finds its own",
  },
  requestTimeoutMs: {
    name: 'CODEX_REQUEST_TIMEOUT_SECONDS',
    schema: secondsAsMs,
    json: { key: 'codex.request_timeout_seconds', schema: jsonSecondsAsMs },
    default: 10,
    text: 'How long Codex may take to answer one request',
  },
  maxMessageBytes: {
    schema: count,
    json: { key: 'codex.max_message_bytes', schema: jsonCount.min(1024) },
    default: 134_217_728,
    text: 'The largest message that Codex may send',
  },
} satisfies SettingTable;

const CODEX_AUTOSTART = {
  name: 'CODEX_AUTOSTART',
  schema: boolean,
  json: { key: 'codex.autostart', schema: jsonBoolean },
  text: 'Accepted with a notice, and does nothing',
} satisfies Setting;

const CLAUDE = {
  ...commonRows('claude', 'claude'),
  catalog: {
    name: 'CLAUDE_CATALOG',
    schema: boolean,
    default: false,
    text: "List the Claude SDK's models instead of answering `unsupported`",
  },
} satisfies SettingTable;

const QODER = commonRows('qoder', 'qodercli');

export const RUNTIME_SETTINGS: readonly Setting[] = [
  enabledRow('codex'),
  ...Object.values(CODEX),
  CODEX_AUTOSTART,
  enabledRow('claude'),
  ...Object.values(CLAUDE),
  enabledRow('qoder'),
  ...Object.values(QODER),
];

/** The runtimes that the JSON config turns on. */
export const enabledRuntimes = (sources: Sources): RuntimeName[] =>
  RUNTIME_NAMES.filter((runtime) => readSetting(enabledRow(runtime), sources));

export function readRuntimes(
  sources: Sources,
  names: readonly RuntimeName[],
): BridgeSettings['runtimes'] {
  // An agent starts in its workdir, where a relative path would name another program.
  const resolveBin = <Values extends { readonly bin: string }>(values: Values): Values =>
    values.bin.includes('/') ? { ...values, bin: resolvePath(values.bin, sources.env) } : values;
  return {
    ...(names.includes('codex') && {
      codex: { ...resolveBin(readSettings(CODEX, sources)), home: readCodexHome(sources) },
    }),
    ...(names.includes('claude') && { claude: resolveBin(readSettings(CLAUDE, sources)) }),
    ...(names.includes('qoder') && { qoder: resolveBin(readSettings(QODER, sources)) }),
  };
}

export const runtimeNotices = (sources: Sources): string[] =>
  givenValues(CODEX_AUTOSTART, sources)
    .filter(({ value }) => value)
    .map(({ name }) => `${name} has no effect: each task starts its own Codex process.`)
    .reverse();

function readCodexHome(sources: Sources): string | undefined {
  const home = findSetting(CODEX.home, sources);
  return home && existingFolder(home.name, resolvePath(home.value, sources.env));
}
