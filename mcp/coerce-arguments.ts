import { ServerFsError } from '../contract/errors.js';
import type { JsonSchema } from './describe-tool.js';

/**
 * Reads arguments as models send them: `null` for an optional one means absent, and a string stands
 * for the number, boolean, array or object that it spells, unless a string is what is declared.
 * Unknown arguments are dropped. Whatever is still wrong is left for validation to name.
 */
export function coerceArguments(
  args: Readonly<Record<string, unknown>>,
  schema: JsonSchema,
): unknown {
  const { properties = {} } = schema;
  const known = Object.entries(args).filter(([name]) => {
    if (Object.hasOwn(properties, name)) return true;
    assertNotMisspelt(name, Object.keys(properties));
    return false;
  });
  return coerceObject(known, schema);
}

/** Ignoring `dryRun`, sent for `dry_run`, would make a real change where a preview was meant. */
function assertNotMisspelt(name: string, declared: readonly string[]): void {
  const letters = (text: string): string => text.replace(/[_-]/g, '').toLowerCase();
  const meant = declared.find((candidate) => letters(candidate) === letters(name));
  if (meant) throw new ServerFsError('INVALID_REQUEST', `${name.slice(0, 64)}: is spelt ${meant}`);
}

function coerceObject(entries: [string, unknown][], schema: JsonSchema): unknown {
  const { properties = {}, required = [] } = schema;
  return Object.fromEntries(
    entries
      .filter(([name, value]) => value !== null || required.includes(name))
      .map(([name, value]) => [name, coerce(value, properties[name])]),
  );
}

/** Follows the schema, not the value, so deep nesting in a request costs nothing. */
function coerce(sent: unknown, declared: unknown): unknown {
  if (!isObject(declared)) return sent;
  const { anyOf = [declared as JsonSchema] } = declared as JsonSchema;
  const ofType = (type: string): JsonSchema | undefined =>
    anyOf.find(
      (option) => option.type === undefined || [option.type].flat().some((name) => name === type),
    );

  const value = typeof sent === 'string' && !ofType('string') ? parseIfJson(sent) : sent;
  if (Array.isArray(value)) {
    const items = ofType('array')?.items;
    return value.map((item) => coerce(item, items));
  }
  const object = isObject(value) && ofType('object');
  return object ? coerceObject(Object.entries(value), object) : value;
}

function parseIfJson(text: string): unknown {
  try {
    return JSON.parse(/^(?:true|false)$/i.test(text) ? text.toLowerCase() : text);
  } catch {
    return text;
  }
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
