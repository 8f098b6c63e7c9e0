import type { z } from 'zod';
import { type Provider, providerError } from './provider.js';

/** The kinds of a provider's messages that a task needs, each with its schema. */
export type MessageTable = Readonly<Record<string, z.ZodType<object>>>;

/** A `switch` on `kind` must cover them all. */
export type MessageOf<Table extends MessageTable> = {
  [Kind in keyof Table]: z.infer<Table[Kind]> & { readonly kind: Kind };
}[keyof Table];

/**
 * The reader gives `undefined` for a message of another kind or in an unknown shape, so that a
 * progress report cannot fail a task. It throws if it cannot read one of the `essential` kinds.
 */
export function createReader<Table extends MessageTable>(
  table: Table,
  essential: readonly (keyof Table)[],
): (provider: Provider, kind: string, body: unknown) => MessageOf<Table> | undefined {
  const schemas = new Map(Object.entries(table));
  return (provider, kind, body) => {
    const schema = schemas.get(kind);
    const fields = essential.includes(kind)
      ? schema && parseMessage(provider, kind, schema, body)
      : schema?.safeParse(body).data;
    // The schema was chosen by `kind`, which the compiler cannot follow.
    return fields && ({ ...fields, kind } as MessageOf<Table>);
  };
}

export function parseMessage<T>(
  provider: Provider,
  kind: string,
  schema: z.ZodType<T>,
  body: unknown,
): T {
  const parsed = schema.safeParse(body);
  if (parsed.success) return parsed.data;
  const where = parsed.error.issues[0]?.path.join('.');
  const detail = `its ${kind} message has an unexpected shape at "${where}". Update ${provider.title} and ServerFS.`;
  throw providerError(provider, detail);
}
