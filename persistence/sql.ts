import type Sqlite from 'better-sqlite3';
import { z } from 'zod';
import type { Database } from './driver.js';

type Bindings = Readonly<Record<string, unknown>>;

/**
 * Statements with named parameters, each prepared once, whose rows are validated as they are read.
 * An object or an array is bound as JSON.
 */
export interface Sql {
  run(source: string, bindings: object): void;
  get<Row>(row: z.ZodType<Row>, source: string, bindings: object): Row | undefined;
  iterate<Row>(row: z.ZodType<Row>, source: string, bindings?: object): Iterable<Row>;
  all<Row>(row: z.ZodType<Row>, source: string, bindings?: object): Row[];
  /** These two take the names of the fields as columns, and pass over those that are undefined. */
  insert(table: string, fields: object): void;
  update(table: string, where: object, fields: object): void;
}

export function createSql(database: Database): Sql {
  const statements = new Map<string, Sqlite.Statement<[Bindings]>>();
  const prepare = (source: string): Sqlite.Statement<[Bindings]> => {
    const statement = statements.get(source) ?? database.prepare<Bindings>(source);
    statements.set(source, statement);
    return statement;
  };
  const sql: Sql = {
    run: (source, bindings) => void prepare(source).run(encode(bindings)),
    get(row, source, bindings) {
      const found = prepare(source).get(encode(bindings));
      return found === undefined ? undefined : row.parse(found);
    },
    *iterate(row, source, bindings = {}) {
      for (const found of prepare(source).iterate(encode(bindings))) yield row.parse(found);
    },
    all: (row, source, bindings) => [...sql.iterate(row, source, bindings)],
    insert(table, fields) {
      const columns = columnsOf(fields);
      sql.run(`INSERT INTO ${table} (${columns.join()}) VALUES (:${columns.join(', :')})`, fields);
    },
    update(table, where, fields) {
      const [set, keys] = [equations(fields).join(), equations(where).join(' AND ')];
      if (set) sql.run(`UPDATE ${table} SET ${set} WHERE ${keys}`, { ...fields, ...where });
    },
  };
  return sql;
}

const columnsOf = (fields: object): string[] =>
  Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : name));

const equations = (fields: object): string[] =>
  columnsOf(fields).map((name) => `${name} = :${name}`);

const encode = (bindings: object): Bindings =>
  Object.fromEntries(
    Object.entries(bindings).map(([name, value]: [string, unknown]) => [
      name,
      isPlain(value) ? value : JSON.stringify(value),
    ]),
  );

const isPlain = (value: unknown): boolean =>
  typeof value !== 'object' || value === null || ArrayBuffer.isView(value);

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
