import type { z } from 'zod';
import type { Environment } from '../contract/environment.js';
import { slotName } from '../contract/limits.js';
import type { Setting, SettingTable, ValueOf, ValuesOf } from '../contract/settings/setting.js';
import { parseValue } from './parse-value.js';

export interface Sources {
  readonly env: Environment;
  /** The checked content of the `--config` file or, for a workdir's setting, its entry in that file. */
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

/** The variable of this slot or, without one, the global variable. For an error message. */
export const variableName = (row: Setting, slot?: number): string =>
  variableNames(row, slot).at(-1) ?? '';

/** What the slot's own variable says, even if the setting is also inherited. */
export const findInSlot = <Row extends Setting>(
  row: Row,
  env: Environment,
  slot: number | undefined,
): Given<z.output<Row['schema']>> | undefined =>
  findSetting<Row>({ ...row, scope: 'workdir' }, { env, slot });

function givenInJson({ json }: Setting, content: unknown): Given<unknown>[] {
  if (!json) return [];
  const written = json.key
    .split('.')
    .reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], content);
  if (written === undefined || written === null) return [];
  return [{ name: json.key, value: json.schema.parse(written) }];
}
