import { z } from 'zod';
import { messageOf } from '../contract/errors.js';
import { WORKDIR_SLOTS } from '../contract/limits.js';
import type { Setting } from '../contract/settings/setting.js';
import { ALL_SETTINGS } from './all-settings.js';
import { SettingsError } from './settings-error.js';
import { readSettingsFile } from './settings-file.js';

/** The file's content as it was written. `readSetting` takes each value from it. */
export interface BridgeConfig {
  readonly workdirs?: readonly { readonly slot: number }[];
}

/** Reads the JSON file of `serverfs bridge --config`. A wrong type or an unknown key is an error. */
export function readBridgeConfig(
  file: string,
  rows: readonly Setting[] = ALL_SETTINGS,
): BridgeConfig {
  const content = parseJson(file);
  const { error } = configSchema(rows).safeParse(content);
  if (!error) return content as BridgeConfig;
  const { path = [], message } = error.issues[0] ?? {};
  const where = path.length > 0 ? `, ${z.core.toDotPath(path)}` : '';
  throw new SettingsError(`--config ${file}${where}: ${message}`);
}

/** The Python ServerFS's installer writes these, and nothing here reads them. */
const UNUSED_KEYS = ['lock_dir', 'enable_fake_runtime', 'codex.autostart'].map((key) => ({
  key,
  schema: z.unknown(),
}));

function configSchema(rows: readonly Setting[]): z.ZodType {
  const isGlobal = ({ scope = 'global' }: Setting): boolean => scope === 'global';
  const workdir = z.strictObject({
    slot: z.int().min(1).max(WORKDIR_SLOTS),
    ...shapeOf(rows.filter((row) => !isGlobal(row)).flatMap(({ json }) => json ?? [])),
  });
  return z.strictObject({
    ...shapeOf([...rows.filter(isGlobal).flatMap(({ json }) => json ?? []), ...UNUSED_KEYS]),
    workdirs: z.array(workdir).optional(),
  });
}

/** Keys such as `a.b` and `a.c` become an optional object `a` with the fields `b` and `c`. */
function shapeOf(fields: readonly NonNullable<Setting['json']>[]): Record<string, z.ZodType> {
  const shape: Record<string, z.ZodType> = {};
  for (const { key, schema, required } of fields) {
    const [parent = key] = key.split('.');
    if (parent === key) {
      shape[key] = required ? schema : schema.optional();
    } else {
      const children = fields
        .filter((field) => field.key.startsWith(`${parent}.`))
        .map((field) => ({ ...field, key: field.key.slice(parent.length + 1) }));
      shape[parent] ??= z.strictObject(shapeOf(children)).optional();
    }
  }
  return shape;
}

function parseJson(file: string): unknown {
  const text = readSettingsFile('--config', file);
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8 quotes the text around the fault, which may be the Jev key.
    const cause = messageOf(error).replace(/, (?:\.\.\.)?".*$/s, '');
    throw new SettingsError(
      `--config ${file} is not JSON, which allows no comment or trailing comma: ${cause}`,
    );
  }
}
