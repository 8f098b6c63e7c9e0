import { expect, test } from 'vitest';
import { refusalError } from '../../../runtimes/acp/failures.js';

const provider = { title: 'Acme', binVariable: 'SERVERFS_ACME_BIN', loginCommand: 'acme login' };

test.each([
  ['401 status code (no body)', true],
  ['The request failed with 401.', true],
  ['Incorrect API key provided: sk-***', true],
  ['invalid x-api-key', true],
  ['The prompt is 4012 tokens too long.', false],
  ['Try again in 401.5 s.', false],
  ['This API key has no quota left.', false],
])('the internal error %j gives the login command: %s', (said, isLoggedOut) => {
  const { message } = refusalError(provider, { code: -32_603, message: `Internal error: ${said}` });
  expect([message.includes('acme login'), message.endsWith(said)]).toEqual([isLoggedOut, true]);
});
