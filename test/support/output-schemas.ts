import { readFileSync } from 'node:fs';
import type { JsonSchemaValidator } from '@modelcontextprotocol/sdk/validation';

export const SCHEMAS_FILE = new URL('../../dist/build/output-schemas.json', import.meta.url);

const validators = new Map<string, Promise<JsonSchemaValidator<unknown>>>();

/** `tools/list` has only a result's top-level fields, so a client checks no more than those. */
export async function assertWholeSchema(tool: string, result: unknown) {
  // A benchmark calls tools in the same way, and must not time this.
  if (!process.env.VITEST) return;
  if (!validators.has(tool)) validators.set(tool, validatorOf(tool));
  const { valid, errorMessage } = (await validators.get(tool)!)(result);
  if (!valid) throw new Error(`The result of ${tool} breaks its schema: ${errorMessage}`);
}

async function validatorOf(tool: string) {
  const { AjvJsonSchemaValidator } = await import('@modelcontextprotocol/sdk/validation/ajv');
  const { $schema: _, ...schema } = JSON.parse(readFileSync(SCHEMAS_FILE, 'utf8'))[tool];
  return new AjvJsonSchemaValidator().getValidator(schema);
}
