import { expect } from 'vitest';
import { sample } from './make.js';

export const PARSED_FILES = Object.fromEntries(
  ['lease.pdf', 'budget.xlsx', 'red.heic'].map((name) => [name, sample(name)]),
);

/** Uses each library that parses a file, in a workdir that holds `PARSED_FILES`. */
export async function expectParsersWork({ call }, workdir: string) {
  const { matches } = await call('search_text', { workdir, query: 'Rent' });
  expect(matches).toMatchObject([{ path: 'budget.xlsx' }, { path: 'lease.pdf' }]);
  expect(await call('view_image', { workdir, path: 'red.heic' })).toMatchObject({ width: 128 });
}
