import { appendFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { readFileResource } from '../../../../mcp/tools/files/resource.js';
import { type ServedWorkdir, serveWorkdir, utf16le } from '../../../support/served-workdir.js';

async function readAllPages(w: ServedWorkdir, args: object) {
  const pages = [await w.call('read_text_file', { ...args })];
  for (let last = pages[0]; last.has_more; pages.push(last)) {
    const next = last.next_line_offset
      ? { start_line: last.end_line, line_offset: last.next_line_offset }
      : { start_line: last.next_start_line };
    last = await w.call('read_text_file', { ...args, ...next });
  }
  return pages;
}

test('a page holds whole lines with their endings, and says where to go on', async () => {
  const w = await serveWorkdir({ 'a.txt': '1\r\né\n3\r4\n5' });
  expect(
    await w.call('read_text_file', { path: './a.txt', start_line: 2, max_lines: '2' }),
  ).toEqual({
    workdir: 'w',
    path: './a.txt',
    start_line: 2,
    end_line: 3,
    content: 'é\n3\r4\n',
    bytes_returned: 7,
    has_more: true,
    next_start_line: 4,
    line_truncated: false,
    next_line_offset: null,
    revision: await w.revisionOf('a.txt'),
  });
});

test('an empty file, or a start past the end, gives an empty page', async () => {
  const w = await serveWorkdir({ empty: '', bom: '\uFEFF', ended: 'a\n', open: 'a' });
  const starts = { empty: 1, bom: 1, ended: 2, open: 9 };
  for (const [path, start_line] of Object.entries(starts)) {
    expect(await w.call('read_text_file', { path, start_line })).toMatchObject({
      content: '',
      end_line: start_line - 1,
      has_more: false,
      next_start_line: null,
    });
  }
});

test("the workdir's ceilings lower a page in silence", async () => {
  const files = { short: '1\n2\n3\n4\n', wide: 'aaaa\nbbbb\ncccc\n' };
  const w = await serveWorkdir(files, { maxReadLines: 3, maxReadBytes: 10 });
  expect((await w.call('read_text_file', { path: 'short', max_lines: 99 })).end_line).toBe(3);
  expect((await w.call('read_text_file', { path: 'wide' })).content).toBe('aaaa\nbbbb\n');
  const tail = await w.call('read_text_file', { path: 'wide', tail_lines: 3 });
  expect(tail).toMatchObject({ content: 'bbbb\ncccc\n', start_line: 2, end_line: 3 });
});

test('text reads the same however it was saved', async () => {
  const text = 'café\r\n€ 5';
  const saved: [Buffer, string?][] = [
    [Buffer.from(text)],
    [Buffer.from(`\uFEFF${text}`)],
    [Buffer.from(`\uFEFF${text}`), 'latin1'],
    [Buffer.from(text), 'UTF8'],
    [utf16le(text)],
    [utf16le(text).swap16()],
    [Buffer.from(text, 'utf16le'), 'utf_16_le'],
    [iconv.encode(text, 'cp1252'), 'Windows-1252'],
    [iconv.encode(text, 'gb18030'), 'GB18030'],
  ];
  const w = await serveWorkdir(Object.fromEntries(saved.map(([bytes], n) => [n, bytes])));
  for (const [n, [, encoding]] of saved.entries()) {
    const page = await w.call('read_text_file', { path: `${n}`, encoding });
    expect(page).toMatchObject({ content: text, end_line: 2, bytes_returned: 12 });
  }
});

test('what cannot be read as text gets a message that names the cause', async () => {
  const w = await serveWorkdir({
    latin: Buffer.from('x=1\n// caf\xE9\n', 'latin1'),
    bare16: Buffer.from('alpha', 'utf16le'),
    wide32: iconv.encode('alpha', 'utf32le', { addBOM: true }),
    odd16: utf16le('alpha').subarray(0, -1),
  });
  const error = async (path: string, encoding?: string) =>
    (await w.fail('read_text_file', { path, encoding })).text;

  expect(await error('latin')).toMatch(/UNSUPPORTED_TEXT_ENCODING: .*`encoding`/);
  expect(await error('bare16')).toMatch(/BINARY_FILE: .*UTF-16/);
  expect(await error('wide32')).toMatch(/UNSUPPORTED_TEXT_ENCODING: .*UTF-32/);
  expect(await error('odd16')).toMatch(/UNSUPPORTED_TEXT_ENCODING: .*utf-16le/);
  for (const name of ['klingon', 'base64', 'utf-7', 'iso-2022-jp', 'constructor', '']) {
    expect(await error('latin', name)).toMatch(/INVALID_REQUEST: encoding/);
  }
  // Only the page has to be valid.
  expect((await w.call('read_text_file', { path: 'latin', max_lines: 1 })).content).toBe('x=1\n');
});

test('a tail that does not fit says so, and is numbered so that the rest can be read', async () => {
  const lines = Array.from({ length: 200_000 }, (_, n) => `line ${n + 1}\n`);
  const w = await serveWorkdir({ log: lines.join(''), short: '1\n2\n' });
  expect(await w.call('read_text_file', { path: 'log', tail_lines: 1000 })).toMatchObject({
    content: lines.slice(-500).join(''),
    start_line: 199_501,
    tail_truncated: true,
  });
  const before = await w.call('read_text_file', { path: 'log', start_line: 199_500, max_lines: 1 });
  expect(before.content).toBe('line 199500\n');
  const whole = await w.call('read_text_file', { path: 'short', tail_lines: 1000 });
  expect(whole).not.toHaveProperty('tail_truncated');
});

test('a byte that is not UTF-8 is placed by its line', async () => {
  const w = await serveWorkdir({ a: Buffer.from(`${'ok\n'.repeat(150)}\xFF\nok\n`, 'latin1') });
  const { text } = await w.fail('read_text_file', { path: 'a', start_line: 100 });
  expect(text).toMatch(/not valid utf-8 in line 151\./);
});

test('tail_lines reads the end, numbered unless the file is large', async () => {
  const w = await serveWorkdir({
    a: '1\n2\n3\n',
    b: '1\n2',
    large: `${'x\n'.repeat(600_000)}end\n`,
  });
  const tail = (path: string, tail_lines = 1) => w.call('read_text_file', { path, tail_lines });

  expect(await tail('a')).toMatchObject({ content: '3\n', start_line: 3, has_more: false });
  expect(await tail('b', 5)).toMatchObject({ content: '1\n2', start_line: 1, end_line: 2 });
  expect(await tail('large', 2)).toMatchObject({ content: 'x\nend\n', start_line: null });
  const both = { path: 'a', tail_lines: 1, start_line: 2 };
  expect(await w.code('read_text_file', both)).toBe('INVALID_REQUEST');
});

test('a line of 5 MB comes in marked pieces, and can be stepped over', async () => {
  const text = `first\n${'é😀x'.repeat(750_000)}\nlast\n`;
  const w = await serveWorkdir({ a: text });
  const pages = await readAllPages(w, { path: 'a' });

  expect(pages.map(({ content }) => content).join('') === text).toBe(true);
  expect(pages[0]).toMatchObject({ content: 'first\n', line_truncated: false });
  expect(pages[1]).toMatchObject({ end_line: 2, line_truncated: true, next_start_line: 3 });
  expect(Math.max(...pages.map(({ bytes_returned }) => bytes_returned))).toBeLessThanOrEqual(
    524_288,
  );
  expect((await w.call('read_text_file', { path: 'a', start_line: 3 })).content).toBe('last\n');
  expect(await w.code('read_text_file', { path: 'a', line_offset: 7 })).toBe('INVALID_REQUEST');
});

test('a changed file is paged afresh', async () => {
  const w = await serveWorkdir({ log: 'old\n'.repeat(50_000) });
  await w.call('read_text_file', { path: 'log', start_line: 40_000 });
  writeFileSync(w.at('log'), 'newer\n'.repeat(41_000));
  appendFileSync(w.at('log'), 'end\n');
  expect((await w.call('read_text_file', { path: 'log', start_line: 41_001 })).content).toBe(
    'end\n',
  );
});

// Each has a character whose bytes look like a line feed or like the start of another character.
const ALPHABETS = {
  'utf-8': ['é', '😀', '\uFEFF'],
  'utf-16le': ['\u0A05', '\u0100', '\u010A', '😀'],
  'utf-16be': ['\u0A05', '\u0100', '\u010A', '😀'],
  latin1: ['é', '\u0081'],
  shift_jis: ['表', 'ソ'],
};

test.each(Object.entries(ALPHABETS))(
  'pages in %s join to the whole file',
  async (encoding, own) => {
    const w = await serveWorkdir({}, { maxReadBytes: 24 });
    const unit = fc.constantFrom('a', 'a long run of words', '\n', '\r\n', '\r', ...own);
    const texts = fc.string({ unit, maxLength: 20, size: 'max' }).map((text) => `.${text}`);
    await fc.assert(
      fc.asyncProperty(texts, fc.integer({ min: 1, max: 4 }), async (text, max_lines) => {
        writeFileSync(w.at('a'), iconv.encode(text, encoding));
        const pages = await readAllPages(w, { path: 'a', encoding, max_lines });
        expect(pages.map(({ content }) => content).join('')).toBe(text);
        expect(pages.filter(({ bytes_returned }) => bytes_returned > 24)).toEqual([]);

        const lines = text.split(text.includes('\n') ? /(?<=\n)/ : /(?<=\r)/);
        expect(pages.at(-1).end_line).toBe(lines.length);
        const tail = await w.call('read_text_file', { path: 'a', encoding, tail_lines: max_lines });
        const asked = lines.slice(tail.start_line - 1).join('');
        expect(tail.content).toBe(tail.line_truncated ? asked.slice(-tail.content.length) : asked);
      }),
      { seed: 5, numRuns: 30 },
    );
  },
);

test('read_text_files shares one page among its files, and fails them one by one', async () => {
  const files = { a: 'aaa\n', '.env': 'KEY', b: 'bbb\nbbb\n', c: 'ccc\n' };
  const w = await serveWorkdir(files, { maxReadBytes: 8 });
  expect(await w.call('read_text_files', { paths: ['a', 'gone', '.env', 'b', 'c'] })).toMatchObject(
    {
      bytes_returned: 8,
      files: [
        { path: 'a', content: 'aaa\n', has_more: false, error: null },
        { content: null, error: { code: 'PATH_NOT_FOUND' } },
        { content: null, error: { code: 'HIDDEN_PATH_NOT_ALLOWED' } },
        { content: 'bbb\n', has_more: true, next_start_line: 2 },
        { content: '', has_more: true, next_start_line: 1, error: null },
      ],
    },
  );
  const paths = Array(51).fill('a');
  expect(await w.code('read_text_files', { paths })).toBe('INVALID_REQUEST');
});

test('the resource is a whole file of at most one page, under the same filters', async () => {
  const files = { 'd/fits': '\uFEFF1\n2\n', long: '1\n2\n3', wide: 'x'.repeat(11), 'a.pem': '' };
  const { settings } = await serveWorkdir(files, { maxReadLines: 2, maxReadBytes: 10 });
  const read = (path: string) =>
    readFileResource(settings, 'w', path, new AbortController().signal);

  expect(await read('d/fits')).toBe('1\n2\n');
  await expect(read('long')).rejects.toMatchObject({ code: 'RESOURCE_TOO_LARGE' });
  await expect(read('wide')).rejects.toMatchObject({ code: 'RESOURCE_TOO_LARGE' });
  await expect(read('a.pem')).rejects.toMatchObject({ code: 'DENIED_PATH' });
});
