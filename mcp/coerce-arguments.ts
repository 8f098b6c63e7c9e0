import { type ErrorCode, ServerFsError } from '../contract/errors.js';
import { inputSchemaOf, type JsonSchema } from './describe-tool.js';
import { type IgnoredArguments, nearestName } from './ignored-arguments.js';
import type { Tool } from './tool.js';

/**
 * Reads arguments as models send them: `null` for an optional one means absent, and a string stands
 * for the number, boolean, array or object that it spells, unless a string is what is declared.
 * Unknown arguments go to `ignored`, or refuse a call that changes anything. Whatever is still
 * wrong is left for validation to name.
 */
export function coerceArguments(
  args: Readonly<Record<string, unknown>>,
  tool: Tool,
  ignored: IgnoredArguments,
): unknown {
  const itemsLeft = Math.max(tool.listLimit?.items ?? 0, MAX_ITEMS);
  return coerceObject(args, inputSchemaOf(tool), '', { tool, ignored, itemsLeft });
}

interface Call {
  readonly tool: Tool;
  readonly ignored: IgnoredArguments;
  /** How many more items its lists may hold together. */
  itemsLeft: number;
}

function coerceObject(sent: object, schema: JsonSchema, prefix: string, call: Call): unknown {
  const { properties = {}, required = [] } = schema;
  const known = Object.keys(properties);
  // If the schema says what becomes of other keys, validation sees to it.
  const dropsUnknown = schema.additionalProperties === undefined && 'properties' in schema;
  const kept: [string, unknown][] = [];
  const names = Object.keys(sent);
  if (names.length > MAX_ITEMS) throw tooMany(names, prefix || 'arguments.');
  for (const name of names) {
    const value: unknown = Reflect.get(sent, name);
    const isAbsent = (value ?? null) === null && !required.includes(name);
    if (Object.hasOwn(properties, name) || !dropsUnknown) {
      if (!isAbsent) kept.push([name, coerce(value, properties[name], `${prefix}${name}.`, call)]);
      continue;
    }
    const letters = lettersOf(name);
    const meant = known.find((each) => lettersOf(each) === letters);
    if (meant) {
      const detail = `${prefix}${name.slice(0, 64)}: is spelt ${meant}`;
      throw new ServerFsError('INVALID_REQUEST', detail);
    }
    if (isAbsent) continue;
    const unused = known.filter((each) => !Object.hasOwn(sent, each));
    if (!call.tool.hints.readOnly)
      throw unknownArgument(prefix, name.slice(0, 64), unused, call.tool);
    call.ignored.add(prefix, name, unused);
  }
  return Object.fromEntries(kept);
}

function unknownArgument(prefix: string, name: string, known: string[], tool: Tool): Error {
  const nearest = nearestName(name, known);
  const fault = tool.needExtras?.includes(name)
    ? 'needs a server that runs with --extras.'
    : `is not an argument that this tool takes.${nearest ? ` Did you mean ${nearest}?` : ''}`;
  return new ServerFsError('INVALID_REQUEST', `${prefix}${name}: ${fault} Nothing was done.`);
}

const lettersOf = (name: string): string => name.replace(/[_-]/g, '').toLowerCase();

/** Follows the schema, not the value, so deep nesting in a request costs nothing. */
function coerce(sent: unknown, declared: unknown, prefix: string, call: Call): unknown {
  if (!isObject(declared)) return sent;
  const { anyOf = [declared as JsonSchema] } = declared as JsonSchema;
  const ofType = (type: string): JsonSchema | undefined =>
    anyOf.find((option) => allows(option, type));

  const value = typeof sent === 'string' && !ofType('string') ? parseIfJson(sent) : sent;
  if (Array.isArray(value)) {
    call.itemsLeft -= value.length;
    if (call.itemsLeft < 0) throw tooMany(value, prefix, call.tool.listLimit?.code);
    const items = ofType('array')?.items;
    return value.map((item, index) => coerce(item, items, `${prefix}${index}.`, call));
  }
  const object = isObject(value) && ofType('object');
  return object ? coerceObject(value, object, prefix, call) : value;
}

const allows = ({ type: declared }: JsonSchema, type: string): boolean =>
  Array.isArray(declared) ? declared.some((name) => name === type) : (declared ?? type) === type;

/** Validation looks at every item before it counts them, which for a million takes seconds. */
const MAX_ITEMS = 10_000;

const tooMany = (
  { length }: unknown[],
  prefix: string,
  code: ErrorCode = 'INVALID_REQUEST',
): Error =>
  new ServerFsError(code, `${prefix.slice(0, -1)}: has ${length} items, which is far too many`);

function parseIfJson(text: string): unknown {
  try {
    return JSON.parse(/^(?:true|false)$/i.test(text) ? text.toLowerCase() : text);
  } catch {
    return text;
  }
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
