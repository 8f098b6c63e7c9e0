import type Sqlite from 'better-sqlite3';
import { z } from 'zod';
import type { Database } from './driver.js';

type Bindings = Readonly<Record<string, string | number | null | undefined>>;

/** Statements with named parameters, each prepared once, whose rows are validated as they are read. */
export interface Sql {
  run(source: string, bindings: Bindings): void;
  get<Row>(row: z.ZodType<Row>, source: string, bindings: Bindings): Row | undefined;
  iterate<Row>(row: z.ZodType<Row>, source: string, bindings?: Bindings): Iterable<Row>;
}

export function createSql(database: Database): Sql {
  const statements = new Map<string, Sqlite.Statement<[Bindings]>>();
  const prepare = (source: string): Sqlite.Statement<[Bindings]> => {
    const statement = statements.get(source) ?? database.prepare<Bindings>(source);
    statements.set(source, statement);
    return statement;
  };
  return {
    run: (source, bindings) => void prepare(source).run(bindings),
    get(row, source, bindings) {
      const found = prepare(source).get(bindings);
      return found === undefined ? undefined : row.parse(found);
    },
    *iterate(row, source, bindings = {}) {
      for (const found of prepare(source).iterate(bindings)) yield row.parse(found);
    },
  };
}

/** A column that holds JSON. */
export const json = <Value>(value: z.ZodType<Value>): z.ZodType<Value, string> =>
  z
    .string()
    .transform((text): unknown => JSON.parse(text))
    .pipe(value);

export const jsonObject = json(z.record(z.string(), z.unknown()));

/** UTC with six decimals, as the Python ServerFS wrote it, so that times sort as text. */
export const timestamp = (offsetMs = 0): string =>
  new Date(Math.min(Math.max(Date.now() + offsetMs, 0), LAST_SORTABLE_TIME))
    .toISOString()
    .replace('Z', '000Z');

const LAST_SORTABLE_TIME = Date.UTC(9999, 11, 31);
