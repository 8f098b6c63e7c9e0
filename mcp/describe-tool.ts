import type { Tool as ListedTool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { Tool } from './tool.js';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** A table entry as `tools/list` shows it. */
export const describeTool = (tool: Tool): ListedTool => ({
  name: tool.name,
  title: tool.title,
  description: tool.description,
  inputSchema: inputSchemaOf(tool) as ListedTool['inputSchema'],
  outputSchema: toJsonSchema(tool.output, 'output'),
  // ChatGPT takes a missing hint for the dangerous case, so all four are always set.
  annotations: {
    readOnlyHint: tool.hints.readOnly,
    destructiveHint: tool.hints.destructive,
    idempotentHint: tool.hints.idempotent,
    openWorldHint: tool.hints.openWorld,
  },
  ...(tool.meta && { _meta: tool.meta }),
});

const inputSchemas = new WeakMap<Tool, JsonSchema>();

/** Built at first use, once. */
export function inputSchemaOf(tool: Tool): JsonSchema {
  const schema = inputSchemas.get(tool) ?? toJsonSchema(tool.input, 'input');
  inputSchemas.set(tool, schema);
  return schema;
}

function toJsonSchema(schema: z.ZodObject, io: 'input' | 'output'): JsonSchema {
  const root = z.toJSONSchema(schema, {
    io,
    override: ({ jsonSchema }) => tidy(jsonSchema, io),
  });
  delete root.$schema;
  // The server answers an unknown argument itself, and says which one was probably meant.
  delete root.additionalProperties;
  return root;
}

/** Removes schema keywords that cost a model tokens and give it no information. */
function tidy(schema: JsonSchema, io: 'input' | 'output'): void {
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  delete schema.propertyNames;
  // A client that matches a pattern against the whole value would refuse legal text.
  delete schema.pattern;
  // Results stay open: a client that kept an old tool list must accept a field added since.
  if (io === 'output' && schema.properties) delete schema.additionalProperties;
}
