import { z } from 'zod';
import type { Setting } from '../contract/settings/setting.js';
import { parseValue } from './parse-value.js';
import { type Sources, variableNames } from './read-setting.js';

/**
 * Reads a row whose name holds `<NAME>`, which the user fills in. The values come by that part in
 * lower case. The row's JSON key, if it has one, is an object with the same names as its keys.
 */
export function readFamily<Row extends Setting>(
  row: Row,
  { env, json, slot }: Sources,
): Map<string, z.output<Row['schema']>> {
  const inJson = row.json && parent.parse(json)?.[row.json.key];
  const fromJson = Object.entries(parent.parse(inJson && row.json?.schema.parse(inJson)) ?? {});
  const fromVariables = variableNames(row, slot).flatMap((pattern) =>
    Object.entries(env).flatMap(([variable, value]): [string, unknown][] => {
      const name = matcherOf(pattern).exec(variable)?.[1];
      const typed = value?.trim();
      return name && typed ? [[name.toLowerCase(), parseValue(variable, typed, row.schema)]] : [];
    }),
  );
  return new Map([...fromJson, ...fromVariables]) as Map<string, z.output<Row['schema']>>;
}

/** Matches the variables that a name with `<NAME>` in it stands for. */
export const matcherOf = (variable: string): RegExp =>
  new RegExp(`^${variable.replace('<NAME>', '([A-Z][A-Z\\d_]{0,31})')}$`);

const parent = z.record(z.string(), z.unknown()).nullish();
