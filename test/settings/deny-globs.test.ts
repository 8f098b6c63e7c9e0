import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readEnvironment } from '../../settings/environment.js';
import { readFilePolicy } from '../../settings/workdirs.js';
import { scratch } from '../support/scratch.js';
import { refusal, serveSettings } from './read.js';

function globsOf(value: string) {
  const file = join(scratch({ '.env': `SERVERFS_EXTRA_DENY_GLOBS=${value}\n` }), '.env');
  return readFilePolicy(readEnvironment(file, {})).filters.extra_deny_globs;
}

test.each([
  ['*.sql,!keep.sql', /begin with !/],
  ['./secrets', /with no \.\//],
  ['*.{sql,db}', /no braces/],
  ['a,"b"', /no quotes/],
  ['“secrets”', /no quotes/],
  ['secrets\\a.txt', /between names/],
  ['a,\\', /on one line/],
  ['"secrets', /close the quote/],
  ['"secrets\\nprivate"', /on one line/],
  ['secrets;private', /plain comma/],
  ['secrets，private', /plain comma/],
  ['[secrets,private]', /no brackets/],
])('the deny list %s, which would not deny what it seems to, is refused', (value, cause) => {
  expect(() => globsOf(value)).toThrow(cause);
});

test("a glob that begins with the workdir's own path is refused, with the right one", () => {
  const root = scratch();
  const env = { SERVERFS_EXTRA_DENY_GLOBS: `${root}/secrets` };
  expect(refusal(() => serveSettings({ dirs: [root] }, env))).toContain(
    'write /secrets instead of',
  );
});

test('ordinary deny lists pass, with a comment after them', () => {
  expect(globsOf(`"secrets/**, /top,it's,\\#tag," # costs $USD`)).toEqual([
    'secrets/**',
    '/top',
    "it's",
    '\\#tag',
  ]);
});
