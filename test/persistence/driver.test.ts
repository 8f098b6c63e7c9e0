import { expect, test } from 'vitest';
import { loadSqlite } from '../../persistence/driver.js';

const NODE_22 = 10;
const OLD_GLIBC = "/lib/x86_64-linux-gnu/libc.so.6: version `GLIBC_2.34' not found (required by x)";

function failOnOldGlibc(): never {
  throw new Error(OLD_GLIBC);
}

test('on a glibc too old for the ready-made binary, the compiled driver is used', () => {
  const working = loadSqlite();
  const load = (name: string) => (name === 'better-sqlite3' ? failOnOldGlibc() : working);
  expect(loadSqlite(load, NODE_22)).toBe(working);
});

test('if that is missing too, the error names glibc and how to build the driver', () => {
  expect(() => loadSqlite(failOnOldGlibc, NODE_22)).toThrow(/needs GLIBC_2\.34.*make and g\+\+/);
});

test('Node 20 never loads the binary that would crash it', () => {
  const asked: string[] = [];
  expect(() => loadSqlite((name) => asked.push(name), 9)).toThrow('could not be loaded');
  expect(asked).toEqual(['better-sqlite3-node20']);
});
