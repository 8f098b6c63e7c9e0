import { expect, test } from 'vitest';
import { serveWorkdir, utf16le } from '../../../support/served-workdir.js';

const latin1 = (text: string) => Buffer.from(text, 'latin1');
const PNG = latin1('\x89PNG\r\n\x1a\n\0\0\0\rIHDR');

test('a read or an edit of a binary file says how to fetch it', async () => {
  const path = 'logo.txt';
  const w = await serveWorkdir({ [path]: PNG });
  const advice = `w:${path} holds NUL bytes, so it is not text. download_binary_file fetches it.`;
  const { files } = await w.call('read_text_files', { paths: [path] });
  expect(files[0].error.message).toContain(advice);
  expect((await w.fail('read_text_file', { path })).text).toContain(advice);
  expect((await w.fail('edit_text_file', await w.editing(path, 'a', 'b'))).text).toContain(advice);
});

test("LibreOffice's own format is named, with the way to read it", async () => {
  const w = await serveWorkdir({ 'a.odt': latin1('PK\x03\x04\x14\0\x06\0') });
  expect((await w.fail('read_text_file', { path: 'a.odt' })).text).toMatch(/OpenDocument.*DOCX/);
});

test('the advice says so where a download would fail', async () => {
  const advice = async (options: object) =>
    (await (await serveWorkdir({ a: PNG }, options)).fail('read_text_file', { path: 'a' })).text;
  expect(await advice({ binaryTransfer: false })).toContain('binary transfer is off');
  expect(await advice({ maxBinaryTransferBytes: 8 })).toContain('At 16 bytes it is too large');
});

test('text that only begins like a binary format is still read', async () => {
  const w = await serveWorkdir({ a: '%PDF-1.4 is the header\n' });
  expect((await w.call('read_text_file', { path: 'a' })).end_line).toBe(1);
});

test('a read and a search agree on latin1, and an edit keeps every byte', async () => {
  const high = String.fromCharCode(...Array.from({ length: 128 }, (_, n) => 0x80 + n));
  const w = await serveWorkdir({ a: latin1(`${high}x`) });
  const encoding = 'latin1';
  const { content } = await w.call('read_text_file', { path: 'a', encoding });
  const { matches } = await w.call('search_text', { query: content.slice(19, 21), encoding });
  expect([content.slice(19, 21), matches[0].text]).toEqual(['“”', content]);
  await w.call('edit_text_file', { ...(await w.editing('a', 'x', 'é')), encoding });
  expect(w.bytes('a')).toEqual(latin1(`${high}é`));
});

test.each([
  ['UTF-8', (text: string) => Buffer.from(text)],
  ['UTF-16', utf16le],
])('lines that end in CR are lines to a read, a search and an edit, in %s', async (_, encode) => {
  const w = await serveWorkdir({ a: encode('one\rtwo\rthree\r'), log: '1%\r2%\rdone\n' });
  const page = await w.call('read_text_file', { path: 'a', start_line: 2, max_lines: 1 });
  expect(page).toMatchObject({ content: 'two\r', next_start_line: 3 });
  const { matches } = await w.call('search_text', { query: '^two$', regex: true });
  expect(matches).toMatchObject([{ path: 'a', line: 2, text: 'two' }]);
  await w.call('edit_text_file', await w.editing('a', 'one\ntwo\r', '1\n1½\n2\n'));
  expect(w.bytes('a')).toEqual(encode('1\r1½\r2\rthree\r'));
  expect((await w.call('read_text_file', { path: 'log' })).end_line).toBe(1);
});

test('an edit of Big5 keeps the characters that the standard only reads', async () => {
  const w = await serveWorkdir({ a: Buffer.from('8840f9f978', 'hex') });
  await w.call('edit_text_file', { ...(await w.editing('a', 'x', 'y')), encoding: 'cp950' });
  expect(w.bytes('a').toString('hex')).toBe('8840f9f979');
});
