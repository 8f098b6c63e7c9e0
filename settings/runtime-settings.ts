// The settings of the registered runtimes: the rows that they all have, and each one's own.
import { z } from 'zod';
import { runtimeName } from '../contract/runtimes.js';
import { jsonBoolean, jsonSecondsAsMs, jsonText } from '../contract/settings/json-values.js';
import type { Setting, SettingTable } from '../contract/settings/setting.js';
import { boolean, list, secondsAsMs, text, type Value } from '../contract/settings/values.js';
import type { EnabledRuntime, RuntimeDefinition, RuntimeSetting } from '../runtimes/definition.js';
import { RUNTIME_NAMES, RUNTIMES } from '../runtimes/registry.js';
import { assertKnownRuntimes, LAUNCH_LINES, readOwnersAgents } from './owners-agents.js';
import { existingFolder, resolvePath } from './paths.js';
import { findSetting, readSetting, readSettings, type Sources } from './read-setting.js';

const enabledRow = ({ name }: RuntimeDefinition) =>
  ({
    schema: boolean,
    json: { key: `${name}.enabled`, schema: jsonBoolean },
    default: false,
    text: 'Without `--config`, a runtime is on if a workdir lists it',
  }) satisfies Setting;

const commonRows = ({ name, command }: RuntimeDefinition) =>
  ({
    bin: {
      name: `${name.toUpperCase()}_BIN`,
      schema: text,
      json: { key: `${name}.${name}_bin`, schema: jsonText },
      default: command,
      text: "The agent's program, if it is not on the `PATH` under its usual name",
    },
    probeTimeoutMs: {
      name: `${name.toUpperCase()}_PROBE_TIMEOUT_SECONDS`,
      schema: secondsAsMs,
      json: { key: `${name}.probe_timeout_seconds`, schema: jsonSecondsAsMs },
      default: 20,
      text: 'How long to wait for its version',
    },
    idleTimeoutMs: {
      schema: secondsAsMs,
      json: { key: `${name}.event_idle_timeout_seconds`, schema: jsonSecondsAsMs },
      text: "How long the agent may stay silent. If unset, until the task's deadline",
    },
  }) satisfies SettingTable;

const ownRows = ({ settings = {} }: RuntimeDefinition): RuntimeSetting[] => Object.values(settings);

export const RUNTIME_SETTINGS: readonly Setting[] = [
  ...RUNTIMES.flatMap((definition) => [
    enabledRow(definition),
    ...Object.values(commonRows(definition)),
    ...ownRows(definition),
  ]),
  LAUNCH_LINES,
];

const typedName = z
  .string()
  .toLowerCase()
  .refine(
    (name) => runtimeName.safeParse(name).success,
    `must be one of ${RUNTIME_NAMES.join(', ')}`,
  );

/** Sorted and distinct. The owner may add names, so `assertKnownRuntimes` checks that they exist. */
export const runtimeList: Value<string[]> = list
  .pipe(z.array(typedName).min(1, `must name one of ${RUNTIME_NAMES.join(', ')}`))
  .transform((names) => [...new Set(names)].sort());

/** Sorted and distinct. The Python ServerFS had a runtime called `fake`, which is left out. */
export const jsonRuntimeList: z.ZodType<string[]> = z
  .array(runtimeName)
  .transform((names) => [...new Set(names)].filter((name) => name !== 'fake').sort());

/** The names of the runtimes that the JSON config turns on. A launch line turns on its agent. */
export const enabledRuntimes = (sources: Sources): string[] =>
  [
    ...RUNTIMES.filter((each) => readSetting(enabledRow(each), sources)),
    ...readOwnersAgents(sources),
  ].map(({ name }) => name);

export function readRuntimes(
  sources: Sources,
  names: readonly string[],
): Record<string, EnabledRuntime> {
  assertKnownRuntimes('Each runtime of a workdir', names, sources);
  const isNamed = ({ name }: RuntimeDefinition): boolean => names.includes(name);
  // A launch line is the only setting of its agent. The home folder is for a `~` in it.
  const noSettings = { env: { HOME: sources.env.HOME } };
  const enabled = [
    ...RUNTIMES.filter(isNamed).map((each) => readRuntime(each, sources)),
    ...readOwnersAgents(sources)
      .filter(isNamed)
      .map((each) => readRuntime(each, noSettings)),
  ];
  return Object.fromEntries(enabled.map((each) => [each.definition.name, each]));
}

function readRuntime(definition: RuntimeDefinition, sources: Sources): EnabledRuntime {
  const { bin, ...timeouts } = readSettings(commonRows(definition), sources);
  const own = Object.entries(definition.settings ?? {}).map(
    ([key, row]) =>
      [key, row.isFolder ? readFolder(row, sources) : readSetting(row, sources)] as const,
  );
  return {
    ...Object.fromEntries(own),
    ...timeouts,
    // An agent starts in its workdir, where a relative path would name another program.
    bin: bin.includes('/') ? resolvePath(bin, sources.env) : bin,
    definition,
  };
}

function readFolder(row: Setting, sources: Sources): string | undefined {
  const given = findSetting(row, sources);
  return given && existingFolder(given.name, resolvePath(String(given.value), sources.env));
}
