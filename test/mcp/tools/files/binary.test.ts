import { createHash, randomBytes } from 'node:crypto';
import { chmodSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startSidecar } from '../../../ingress/sidecar.js';
import { scratch } from '../../../support/scratch.js';
import { serveWorkdir } from '../../../support/served-workdir.js';
import { startServer } from '../../../support/start-server.js';

const WITHOUT_EXTRAS = { server: { toolGroups: new Set(['binary'] as const) } };
const sha256 = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';

test('a download is a resource with the exact bytes, and never only that', async () => {
  const bytes = Buffer.of(0, 255, 13, 10);
  const w = await serveWorkdir({ 'é d/a#(1).zip': bytes });
  const { content, structuredContent } = await w.raw('download_binary_file', {
    path: './é d/a#(1).zip',
  });

  const uri = 'serverfs://w/%C3%A9%20d/a%23%281%29.zip';
  expect(content).toEqual([
    { type: 'resource', resource: { uri, mimeType: 'application/zip', blob: 'AP8NCg==' } },
    { type: 'text', text: JSON.stringify(structuredContent) },
  ]);
  expect(structuredContent).toEqual({
    workdir: 'w',
    path: './é d/a#(1).zip',
    size: 4,
    mime_type: 'application/zip',
    sha256: sha256(bytes),
    revision: await w.revisionOf('é d/a#(1).zip'),
  });
});

test('without view_image, an image comes as an image too, typed by its bytes, if it is small enough', async () => {
  const png = Buffer.from(PIXEL, 'base64');
  const files = { 'a.jpg': png, 'fake.png': 'text', 'big.png': Buffer.concat([png], 4e6) };
  const w = await serveWorkdir(files, WITHOUT_EXTRAS);
  const extraBlocks = async (path: string) =>
    (await w.raw('download_binary_file', { path })).content.slice(1, -1);

  expect(await extraBlocks('a.jpg')).toEqual([
    { type: 'image', mimeType: 'image/png', data: PIXEL },
  ]);
  expect([await extraBlocks('fake.png'), await extraBlocks('big.png')]).toEqual([[], []]);
});

test.each([
  ['claude-ai', WITHOUT_EXTRAS, 'image'],
  ['Anthropic/ClaudeAI', WITHOUT_EXTRAS, 'image'],
  ['any client that has view_image', {}, 'resource'],
])('%s gets an image once', async (clientName, options, type) => {
  const w = await serveWorkdir({ a: Buffer.from(PIXEL, 'base64') }, { ...options, clientName });
  const { content } = await w.raw('download_binary_file', { path: 'a' });
  expect(content.map((block) => block.type)).toEqual([type, 'text']);
});

test('an upload creates, then replaces at the revision, past the text limit', async () => {
  const w = await serveWorkdir({}, { maxWriteBytes: 1 });
  const created = await w.call('upload_binary_file', { path: 'a', data_base64: '', file: null });
  expect(created).toMatchObject({
    created: true,
    replaced: false,
    bytes_written: 0,
    revision_before: null,
  });

  chmodSync(w.at('a'), 0o750);
  const expected_revision = await w.revisionOf('a');
  const overwrite = { path: 'a', data_base64: PIXEL, overwrite: true, expected_revision };
  expect(await w.call('upload_binary_file', overwrite)).toMatchObject({
    created: false,
    replaced: true,
    sha256: sha256(Buffer.from(PIXEL, 'base64')),
    revision_before: expected_revision,
    revision: await w.revisionOf('a'),
  });
  expect([w.bytes('a').toString('base64'), statSync(w.at('a')).mode & 0o777]).toEqual([
    PIXEL,
    0o750,
  ]);
  expect(await w.code('upload_binary_file', overwrite)).toBe('REVISION_CONFLICT');
});

test('each refusal of a transfer has its code, in the order of the checks', async () => {
  const w = await serveWorkdir({ big: '1234567' }, { maxBinaryTransferBytes: 6 });
  const file = { download_url: 'https://files.test/a', file_id: '1' };
  const refusals: [string, object][] = [
    ['DENIED_PATH', { path: 'a.pem', overwrite: true }],
    ['EXPECTED_REVISION_REQUIRED', { overwrite: true }],
    ['EXPECTED_REVISION_NOT_ALLOWED', { expected_revision: 'v1:0' }],
    ['BINARY_SOURCE_REQUIRED', {}],
    ['BINARY_SOURCE_CONFLICT', { data_base64: '', file }],
    ['FILE_INGRESS_DISABLED', { file }],
    ['BINARY_PAYLOAD_TOO_LARGE', { data_base64: '!!!!!!!!!!==' }],
    ...['YQ', 'YWJj\n', 'YW j', '-_-_', 'YQ==YQ==', 'Y===', '===='].map(
      (data_base64): [string, object] => ['INVALID_BASE64', { data_base64 }],
    ),
    ['PATH_NOT_FOUND', { data_base64: '', overwrite: true, expected_revision: 'v1:0' }],
  ];
  for (const [code, args] of refusals) {
    expect([args, await w.code('upload_binary_file', { path: 'a', ...args })]).toEqual([
      args,
      code,
    ]);
  }
  expect(await w.code('download_binary_file', { path: 'big' })).toBe('BINARY_FILE_TOO_LARGE');
  expect(w.names()).toEqual(['big']);
});

test.each(['stdio', 'http'] as const)(
  'over %s 8 MiB is stored, and a byte more is refused',
  async (transport) => {
    const root = scratch();
    const server = await startServer(['--write', '--binary', `w=${root}`], { transport });
    const bytes = randomBytes(8 * 2 ** 20 + 1);
    const upload = (data: Buffer) => ({
      workdir: 'w',
      path: 'a',
      data_base64: data.toString('base64'),
    });

    const refusal = await server.fail('upload_binary_file', upload(bytes));
    expect(refusal.code).toBe('BINARY_PAYLOAD_TOO_LARGE');
    await server.call('upload_binary_file', upload(bytes.subarray(1)));
    expect(readFileSync(join(root, 'a')).equals(bytes.subarray(1))).toBe(true);
  },
);

test("an attachment is fetched through the sidecar, within the workdir's limit", async () => {
  const { url } = await startSidecar({ respond: (request, response) => response.end(request.url) });
  const server = { fileIngress: { url, timeoutMs: 60_000 } };
  const w = await serveWorkdir({}, { server, maxBinaryTransferBytes: 6 });
  const from = (download_url: string) => ({ download_url, file_id: '1', file_name: 'ignored' });

  await w.call('upload_binary_file', { path: 'a', file: from('https://files.test/bytes') });
  const refusal = (address: string) =>
    w.code('upload_binary_file', { path: 'b', file: from(address) });
  expect(await refusal('https://files.test/bytes7')).toBe('BINARY_PAYLOAD_TOO_LARGE');
  expect(await refusal('https://other.test/')).toBe('FILE_INGRESS_HOST_NOT_ALLOWED');
  expect([w.names(), w.text('a')]).toEqual([['a'], '/bytes']);

  const { tools } = await w.client.listTools();
  const upload = tools.find(({ name }) => name === 'upload_binary_file');
  expect(upload?._meta).toEqual({ 'openai/fileParams': ['file'] });
  expect(JSON.stringify(w.log.records)).not.toContain('files.test');
});
