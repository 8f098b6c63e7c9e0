import { expect, test } from 'vitest';
import { createPlaceholders } from './placeholders.js';
import { readExamples } from './read-examples.js';

const REAL = { id: 'agt_1', note: 'a.b\nc', files: [{ path: 'a' }, { path: 'b' }], next: null };

test.each([{ id: '<task>', next: null }, { note: 'a.b…' }, { files: [{ path: 'a' }, '…'] }])(
  'a page may show a reply as %j',
  (shown) => {
    expect(createPlaceholders().abridge(REAL, shown)).toEqual(shown);
  },
);

test.each([
  { missing: '<task>' },
  { next: '…' },
  { note: 'a.b' },
  { note: '….….…' },
  { files: [{ path: 'a' }] },
  { files: [{ path: 'b' }, '…'] },
  'PATH_NOT_FOUND: …',
])('a page that shows it as %j is wrong', (shown) => {
  expect(createPlaceholders().abridge(REAL, shown)).not.toEqual(shown);
});

test('a call without a reply is refused, since it would never be run', () => {
  const page = '```sh\nserverfs ~/app\n```\n```js\nstat_file({});\n//=> {}\nfind_files({});\n```\n';
  expect(() => readExamples(page)).toThrow('find_files');
});
