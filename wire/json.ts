import type { z } from 'zod';

/** `undefined` unless the text is JSON that fits the schema. */
export function parseJson<T>(
  schema: z.ZodType<T>,
  text: string | Buffer | undefined,
): T | undefined {
  try {
    return schema.parse(JSON.parse(String(text)));
  } catch {
    return undefined;
  }
}
