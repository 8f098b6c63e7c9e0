import { expect, test } from 'vitest';
import { readIngressAddress, readIngressSettings } from '../../settings/ingress.js';

const OPENAI = { SERVERFS_FILE_INGRESS_ALLOW_OPENAI_BLOB_HOSTS: 'true' };

test('the OpenAI switch alone is enough, and the rest has the documented defaults', () => {
  expect(readIngressSettings(OPENAI)).toEqual({
    hosts: { allowedHosts: [], allowOpenAiBlobs: true },
    maxBytes: 8_388_608,
    maxRedirects: 3,
    fetchTimeoutMs: 30_000,
  });
});

test('hosts are read as people type them', () => {
  const env = { SERVERFS_FILE_INGRESS_ALLOWED_HOSTS: ' Files.TEST. , Bücher.test,,' };
  expect(readIngressSettings(env).hosts).toEqual({
    allowedHosts: ['files.test', 'xn--bcher-kva.test'],
    allowOpenAiBlobs: false,
  });
});

test('no host policy at all stops the sidecar, and both ways to give one are named', () => {
  expect(() => readIngressSettings({ SERVERFS_FILE_INGRESS_ALLOWED_HOSTS: ' , ' })).toThrow(
    /ALLOW_OPENAI_BLOB_HOSTS=true.*ALLOWED_HOSTS/,
  );
});

test.each([
  ...[
    '*',
    '*.files.test',
    '.files.test',
    'https://files.test',
    'files.test/a',
    'files.test:443',
    'a b',
  ].map((hosts) => ['ALLOWED_HOSTS', hosts]),
  ['ALLOW_OPENAI_BLOB_HOSTS', 'maybe'],
  ['MAX_REDIRECTS', '0'],
  ['FETCH_TIMEOUT_SECONDS', '-1'],
  ['MAX_BYTES', '8MB'],
])('SERVERFS_FILE_INGRESS_%s=%s is refused by name', (suffix, value) => {
  const name = `SERVERFS_FILE_INGRESS_${suffix}`;
  expect(() => readIngressSettings({ ...OPENAI, [name]: value })).toThrow(`${name} must`);
});

test('it listens on loopback unless the flag names a host, and the flag wins over the variable', () => {
  const env = { SERVERFS_FILE_INGRESS_PORT: '9000' };
  expect(readIngressAddress(undefined, {})).toEqual({ host: '127.0.0.1', port: 8081 });
  expect(readIngressAddress(undefined, env)).toEqual({ host: '127.0.0.1', port: 9000 });
  expect(readIngressAddress('0.0.0.0:8081', env)).toEqual({ host: '0.0.0.0', port: 8081 });
});
