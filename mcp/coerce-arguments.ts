import { ServerFsError } from '../contract/errors.js';
import type { JsonSchema } from './describe-tool.js';
import type { IgnoredArguments } from './ignored-arguments.js';

/**
 * Reads arguments as models send them: `null` for an optional one means absent, and a string stands
 * for the number, boolean, array or object that it spells, unless a string is what is declared.
 * Unknown arguments go to `ignored`. Whatever is still wrong is left for validation to name.
 */
export const coerceArguments = (
  args: Readonly<Record<string, unknown>>,
  schema: JsonSchema,
  ignored: IgnoredArguments,
): unknown => coerceObject(args, schema, '', ignored);

function coerceObject(
  sent: object,
  schema: JsonSchema,
  prefix: string,
  ignored: IgnoredArguments,
): unknown {
  const { properties = {}, required = [] } = schema;
  const known = Object.keys(properties);
  // If the schema says what becomes of other keys, validation sees to it.
  const dropsUnknown = schema.additionalProperties === undefined && 'properties' in schema;
  let byLetters: Map<string, string> | undefined;
  const kept: [string, unknown][] = [];
  const names = Object.keys(sent);
  assertFewItems(names, prefix || 'arguments.');
  for (const name of names) {
    const value: unknown = Reflect.get(sent, name);
    const isAbsent = value === null && !required.includes(name);
    if (Object.hasOwn(properties, name) || !dropsUnknown) {
      if (!isAbsent)
        kept.push([name, coerce(value, properties[name], `${prefix}${name}.`, ignored)]);
      continue;
    }
    // Ignoring `dryRun`, sent for `dry_run`, would make a real change where a preview was meant.
    byLetters ??= new Map(known.map((each) => [lettersOf(each), each]));
    const meant = byLetters.get(lettersOf(name));
    if (meant) {
      const detail = `${prefix}${name.slice(0, 64)}: is spelt ${meant}`;
      throw new ServerFsError('INVALID_REQUEST', detail);
    }
    if (!isAbsent) ignored.add(prefix, name, known);
  }
  return Object.fromEntries(kept);
}

const lettersOf = (name: string): string => name.replace(/[_-]/g, '').toLowerCase();

/** Follows the schema, not the value, so deep nesting in a request costs nothing. */
function coerce(
  sent: unknown,
  declared: unknown,
  prefix: string,
  ignored: IgnoredArguments,
): unknown {
  if (!isObject(declared)) return sent;
  const { anyOf = [declared as JsonSchema] } = declared as JsonSchema;
  const ofType = (type: string): JsonSchema | undefined =>
    anyOf.find(
      (option) => option.type === undefined || [option.type].flat().some((name) => name === type),
    );

  const value = typeof sent === 'string' && !ofType('string') ? parseIfJson(sent) : sent;
  if (Array.isArray(value)) {
    assertFewItems(value, prefix);
    const items = ofType('array')?.items;
    return value.map((item, index) => coerce(item, items, `${prefix}${index}.`, ignored));
  }
  const object = isObject(value) && ofType('object');
  return object ? coerceObject(value, object, prefix, ignored) : value;
}

/** Validation looks at every item before it counts them, which for a million takes seconds. */
const MAX_ITEMS = 10_000;

function assertFewItems({ length }: readonly unknown[], prefix: string): void {
  if (length <= MAX_ITEMS) return;
  const detail = `${prefix.slice(0, -1)}: has ${length} items, which is far too many`;
  throw new ServerFsError('INVALID_REQUEST', detail);
}

function parseIfJson(text: string): unknown {
  try {
    return JSON.parse(/^(?:true|false)$/i.test(text) ? text.toLowerCase() : text);
  } catch {
    return text;
  }
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
