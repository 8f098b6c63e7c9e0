import type { JsonSchema } from '../../mcp/describe-tool.js';

export interface Argument {
  /** Its own name, without those of the objects that hold it. */
  readonly name: string;
  /** Its whole name, with its default and whatever that does not tell about its type. */
  readonly signature: string;
  readonly text: string;
}

export function argumentsOf(schema: JsonSchema, prefix = ''): Argument[] {
  return fieldsOf(schema).flatMap(([name, field]) => {
    const path = `${prefix}${name}${field.type === 'array' ? '[]' : ''}`;
    const fallback = field.default ?? undefined;
    const optional = fallback === undefined ? '?' : `=${JSON.stringify(fallback)}`;
    const values = valuesOf(field);
    const signature = `\`${path}${schema.required?.includes(name) ? '' : optional}\`${values && ` (${values})`}`;
    const text = field.description ?? '';
    return [{ name, signature, text }, ...argumentsOf(contentOf(field), `${path}.`)];
  });
}

function valuesOf(field: JsonSchema): string {
  if (field.enum) return field.enum.map((value) => `\`${value}\``).join(', ');
  if (field.maximum !== undefined) return `${field.minimum} to ${field.maximum}`;
  const type = [field.type].flat().find((name) => /integer|number|boolean/.test(String(name)));
  return type && field.default === undefined ? type : '';
}

/** `shorten` may replace the list of an inner object's fields. */
export const resultFieldsOf = (schema: JsonSchema, shorten: (fields: string) => string): string =>
  fieldsOf(schema)
    .map(([name, field]) => {
      const inner = resultFieldsOf(contentOf(field), shorten);
      return `\`${name}${field.type === 'array' ? '[]' : ''}\`${inner && ` (${shorten(inner)})`}`;
    })
    .join(', ');

/** A nullable field is described by its other option. */
const fieldsOf = ({ properties = {} }: JsonSchema) =>
  Object.entries(properties as Record<string, JsonSchema>).map(
    ([name, field]) => [name, { ...field.anyOf?.[0], ...field }] as const,
  );

const contentOf = (field: JsonSchema) => (field.items ?? field) as JsonSchema;
