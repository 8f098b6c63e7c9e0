import type { z } from 'zod';
import { type Provider, providerError } from './provider.js';

/** Every kind of message that a provider sends: how to read it, or the reason to ignore it. */
export type MessageTable = Readonly<Record<string, z.ZodType<object> | string>>;

/** The messages that a table reads. A `switch` on `kind` must cover them all. */
export type MessageOf<Table extends MessageTable> = {
  [Kind in keyof Table]: Table[Kind] extends z.ZodType<infer Fields>
    ? Fields & { readonly kind: Kind }
    : never;
}[keyof Table];

/** Fails to compile unless `Unlisted` is empty. The error names what a newer SDK has added. */
export type NoneUnlisted<Unlisted extends never> = Unlisted;

/**
 * The reader gives `undefined` for a message that is ignored, unknown or in an unknown shape, so that
 * a progress report cannot fail a task. It throws if it cannot read one of the `essential` kinds.
 */
export function createReader<Table extends MessageTable>(
  table: Table,
  essential: readonly (keyof Table)[],
): (provider: Provider, kind: string, body: unknown) => MessageOf<Table> | undefined {
  const rows = new Map(Object.entries(table));
  return (provider, kind, body) => {
    const row = rows.get(kind);
    if (typeof row !== 'object') return undefined;
    const { data, error } = row.safeParse(body);
    // The schema was chosen by `kind`, which the compiler cannot follow.
    if (data) return { ...data, kind } as MessageOf<Table>;
    if (essential.includes(kind)) throw shapeError(provider, kind, error);
    return undefined;
  };
}

export function shapeError(provider: Provider, kind: string, error: z.ZodError | undefined): Error {
  const where = error?.issues[0]?.path.join('.');
  const detail = `its ${kind} message has an unexpected shape at "${where}". Update ${provider.title} and ServerFS.`;
  return providerError(provider, detail);
}
