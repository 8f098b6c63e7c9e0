import type { Tool as ListedTool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { Tool } from './tool.js';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** A table entry as `tools/list` shows it. Every chat pays for these bytes, so schemas are cut. */
export const describeTool = (tool: Tool): ListedTool => ({
  name: tool.name,
  title: tool.title,
  description: tool.description,
  inputSchema: shortenInput(inputSchemaOf(tool)) as ListedTool['inputSchema'],
  outputSchema: outlineOutput(outputSchemaOf(tool)),
  // ChatGPT takes a missing hint for the dangerous case, so all four are always set.
  annotations: {
    readOnlyHint: tool.hints.readOnly,
    destructiveHint: tool.hints.destructive,
    idempotentHint: tool.hints.idempotent,
    openWorldHint: tool.hints.openWorld,
  },
  ...(tool.meta && { _meta: tool.meta }),
});

const inputSchemas = new WeakMap<z.ZodObject, JsonSchema>();

/** The whole schema. It is built at first use, once. */
export function inputSchemaOf(tool: Tool): JsonSchema {
  const schema = inputSchemas.get(tool.input) ?? toJsonSchema(tool.input, 'input');
  inputSchemas.set(tool.input, schema);
  return schema;
}

/** The whole schema. */
export const outputSchemaOf = (tool: Tool): JsonSchema => toJsonSchema(tool.output, 'output');

function toJsonSchema(schema: z.ZodObject, io: 'input' | 'output'): JsonSchema {
  const root = z.toJSONSchema(schema, {
    io,
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  // The server answers an unknown argument itself, and says which one was probably meant.
  delete root.additionalProperties;
  return root;
}

/**
 * Keeps what a model needs to write a call. Lengths, lower bounds and patterns are left to
 * validation, which names the one that was broken. An empty default goes without saying.
 */
function shortenInput(schema: JsonSchema): JsonSchema {
  const field = { ...schema.anyOf?.[0], ...schema };
  return {
    type: typeOf(schema),
    description: field.description,
    enum: field.enum,
    default: field.default || undefined,
    maximum: field.maximum,
    maxItems: field.maxItems,
    items: field.items && shortenInput(field.items as JsonSchema),
    properties: mapFields(field, shortenInput),
    required: field.required,
  };
}

/**
 * Names a result's own fields, and not those inside them, which the reply shows and docs/tools.md
 * lists. None is required or forbidden, so a client that kept an old tool list takes a new reply.
 */
const outlineOutput = (schema: JsonSchema): JsonSchema => ({
  type: 'object',
  properties: mapFields(schema, (field) => ({
    type: typeOf(field),
    description: field.description,
    items: field.items && { type: typeOf(field.items as JsonSchema) },
  })),
});

const typeOf = ({ type, anyOf }: JsonSchema): JsonSchema['type'] =>
  type ?? (anyOf?.flatMap((option) => option.type) as JsonSchema['type']);

const mapFields = ({ properties }: JsonSchema, change: (field: JsonSchema) => JsonSchema) =>
  properties &&
  Object.fromEntries(
    Object.entries(properties).map(([name, field]) => [name, change(field as JsonSchema)]),
  );
