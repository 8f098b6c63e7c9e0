import type { z } from 'zod';
import { slotName } from '../contract/limits.js';
import type { Environment } from './settings.js';
import { parseValue, type Value } from './values.js';

/** One row of a table of settings. Parsing, the JSON schema and the reference page follow from it. */
export interface Setting<T = unknown> {
  /** The variable's name without its prefix. Absent if only the JSON config has this setting. */
  readonly name?: string;
  /**
   * `global`, the default, is read from `SERVERFS_NAME`, and `workdir` from `WORKDIR_XX_NAME`.
   * `inherited` has both variables, and the workdir's own wins.
   */
  readonly scope?: 'global' | 'workdir' | 'inherited';
  /** Parses the text of the variable, and the default. */
  readonly schema: Value<T>;
  /** Where the `--config` file has this setting, such as `limits.max_active_tasks`. */
  readonly json?: { readonly key: string; readonly schema: z.ZodType<T | null | undefined> };
  /** Written as a user would write the variable, so a time is in seconds. */
  readonly default?: string | number | boolean;
  /** What the reference page says about it, in Markdown. */
  readonly text: string;
}

/** Settings under the names that the code knows them by. */
export type SettingTable = Readonly<Record<string, Setting>>;

/** A setting without a default may be `undefined`. */
export type ValueOf<Row extends Setting> =
  z.output<Row['schema']> | (Row extends { readonly default: unknown } ? never : undefined);

export type ValuesOf<Table extends SettingTable> = {
  readonly [Key in keyof Table]: ValueOf<Table[Key]>;
};

export interface Sources {
  readonly env: Environment;
  /** The content of the `--config` file, already checked. */
  readonly json?: unknown;
  /** The slot whose `WORKDIR_XX_` variables count. */
  readonly slot?: number;
}

/** The workdir's variable, else the global variable, else the JSON value, else the default. */
export function readSetting<Row extends Setting>(row: Row, sources: Sources): ValueOf<Row> {
  const given = findSetting(row, sources);
  if (given) return given.value;
  const fallback = row.default === undefined ? undefined : row.schema.parse(String(row.default));
  return fallback as ValueOf<Row>;
}

export const readSettings = <Table extends SettingTable>(
  table: Table,
  sources: Sources,
): ValuesOf<Table> =>
  Object.fromEntries(
    Object.entries(table).map(([key, row]) => [key, readSetting(row, sources)]),
  ) as ValuesOf<Table>;

export interface Given<T> {
  /** The variable or JSON key that the user wrote, for an error message. */
  readonly name: string;
  readonly value: T;
}

/** The value that wins among those that the user gave, or `undefined` if there is none. */
export const findSetting = <Row extends Setting>(
  row: Row,
  sources: Sources,
): Given<z.output<Row['schema']>> | undefined => givenValues(row, sources).at(-1);

/** Each value that the user gave, the winner last. A bad one is an error even if it would lose. */
export function givenValues<Row extends Setting>(
  row: Row,
  { env, json, slot }: Sources,
): Given<z.output<Row['schema']>>[] {
  const inVariables = variableNames(row, slot).flatMap((name) => {
    const typed = env[name]?.trim();
    return typed ? [{ name, value: parseValue(name, typed, row.schema) }] : [];
  });
  return [...givenInJson(row, json), ...inVariables] as Given<z.output<Row['schema']>>[];
}

/** The global variable, if the setting has one, and then the slot's. */
export function variableNames({ name, scope = 'global' }: Setting, slot?: number): string[] {
  if (name === undefined) return [];
  return [
    ...(scope === 'workdir' ? [] : [`SERVERFS_${name}`]),
    ...(scope === 'global' || slot === undefined ? [] : [`WORKDIR_${slotName(slot)}_${name}`]),
  ];
}

function givenInJson({ json }: Setting, content: unknown): Given<unknown>[] {
  if (!json) return [];
  const written = json.key
    .split('.')
    .reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], content);
  if (written === undefined || written === null) return [];
  return [{ name: json.key, value: json.schema.parse(written) }];
}
