import { expect, test } from 'vitest';
import { isAllowedHost, matchesSecret } from '../../wire/http-checks.js';

test.each([
  ['LocalHost:9000', true],
  ['[::1]:1', true],
  ['files.example:8443', true],
  ['proxy:8000', true],
  ['proxy:8001', false],
  ['proxy', false],
  ['x@localhost', false],
  ['localhost/x', false],
  [undefined, false],
])('whether the Host %s is allowed: %s', (host, isAllowed) => {
  expect(isAllowedHost(host, ['files.example', 'proxy:8000'])).toBe(isAllowed);
});

test('only the whole secret matches', () => {
  const sent = ['key', 'ke', 'keys', 'KEY', ''];
  expect(sent.filter((each) => matchesSecret(each, 'key'))).toEqual(['key']);
});
