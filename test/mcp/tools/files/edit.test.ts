import { chmodSync, linkSync, statSync, writeFileSync } from 'node:fs';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { readAttributes, setAttribute } from '../../../../linux/xattr.js';
import { serveWorkdir, utf16le } from '../../../support/served-workdir.js';

test('edits run in order, and the result has the new revision and a diff', async () => {
  const w = await serveWorkdir({ a: '\uFEFFone\ntwo two\n' });
  const expected_revision = await w.revisionOf('a');
  const edits = JSON.stringify([
    { old_text: 'one', new_text: 'two' },
    { old_text: 'two', new_text: '2', expected_count: 3 },
  ]);
  expect(await w.call('edit_text_file', { path: './a', expected_revision, edits })).toEqual({
    change_id: expect.any(String),
    workdir: 'w',
    path: 'a',
    edited: true,
    edits_applied: 2,
    replacements: 4,
    bytes_before: 15,
    bytes_after: 9,
    revision_before: expected_revision,
    revision: await w.revisionOf('a'),
    diff: '--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n-one\n-two two\n+2\n+2 2\n',
    diff_truncated: false,
  });
  expect(w.text('a')).toBe('\uFEFF2\n2 2\n');
  expect(w.names()).toEqual(['a']);
});

test.each([
  ['LF matches CRLF', 'a\r\nb\r\nc\r\n', 'a\nb', 'a\nB', 'a\r\nB\r\nc\r\n'],
  ['new lines take the ending around them', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
  ['a leading LF takes its CR along', 'a\r\nb\r\n', '\nb', '', 'a\r\n'],
  ['each line keeps its own ending', 'a\r\nb\nc\r\n', 'b', 'x\ny', 'a\r\nx\ny\nc\r\n'],
  ['exact endings settle a tie', 'a\r\nb a\nb', 'a\nb', 'X', 'a\r\nb X'],
  ['a spelled-out CRLF can be converted', 'a\r\nb', '\r\n', '\n', 'a\nb'],
  ['new text is literal', 'x', 'x', "$& $$ $' \\1", "$& $$ $' \\1"],
  ['old text is literal', 'ab a. .*', '.*', '', 'ab a. '],
  ['matches do not overlap', 'aaa', 'aa', 'b', 'ba'],
  ['an empty file can be filled', '', '', 'new\n', 'new\n'],
])('%s', async (_, before, old_text, new_text, after) => {
  const w = await serveWorkdir({ a: before });
  await w.call('edit_text_file', await w.editing('a', old_text, new_text));
  expect(w.text('a')).toBe(after);
});

test('another encoding must be named, and must hold the new text', async () => {
  const original = Buffer.from('x=1\n// caf\xE9 \x81\n', 'latin1');
  const w = await serveWorkdir({ a: original });
  const edit = await w.editing('a', 'x=1', 'x=2');

  const unnamed = await w.fail('edit_text_file', edit);
  expect(unnamed.text).toMatch(/UNSUPPORTED_TEXT_ENCODING: .*`encoding`/);
  const misnamed = await w.fail('edit_text_file', { ...edit, encoding: 'EUC-KR' });
  expect(misnamed.text).toMatch(/is not valid euc-kr in line 2\./);
  const unfit = { ...(await w.editing('a', 'x=1', '€')), encoding: 'latin1' };
  expect(await w.code('edit_text_file', unfit)).toBe('UNSUPPORTED_TEXT_ENCODING');
  expect(w.bytes('a')).toEqual(original);

  await w.call('edit_text_file', { ...edit, encoding: 'latin1' });
  expect(w.bytes('a')).toEqual(Buffer.from('x=2\n// caf\xE9 \x81\n', 'latin1'));
});

test('a file that saving would alter elsewhere is refused', async () => {
  // Shift JIS has two codes for U+2252, and writes the other one.
  const w = await serveWorkdir({ a: Buffer.from('x\x87\x90', 'latin1') });
  const edit = { ...(await w.editing('a', 'x', 'y')), encoding: 'shift_jis' };
  expect((await w.fail('edit_text_file', edit)).text).toMatch(/would change if it were saved/);
});

test('read, search and edit agree on UTF-16, and the mark stays', async () => {
  const w = await serveWorkdir({ a: utf16le('alpha\r\n') });
  expect((await w.call('read_text_file', { path: 'a' })).content).toBe('alpha\r\n');
  const { matches } = await w.call('search_text', { query: 'alpha' });
  expect(matches).toMatchObject([{ path: 'a', line: 1, text: 'alpha\r' }]);
  await w.call('edit_text_file', await w.editing('a', 'alpha\n', 'béta\n'));
  expect(w.bytes('a')).toEqual(utf16le('béta\r\n'));
});

test.each([
  ['utf-8', '', 'é😀'],
  ['utf-8', '\uFEFF', 'é😀'],
  ['utf-16le', '\uFEFF', '\u0A05\u0100😀'],
  ['utf-16be', '\uFEFF', '\u0A05\u0100😀'],
  ['latin1', '', 'é\u0081'],
  ['gbk', '', '汉字'],
])('an edit in %s with the mark %j changes only the matched bytes', async (encoding, bom, own) => {
  const w = await serveWorkdir();
  const encode = (text: string) => iconv.encode(text, encoding);
  const surroundings = fc.string({ unit: fc.constantFrom('a', ' ', '\n', '\r\n', '\r', own) });
  const lines = fc.array(fc.constantFrom('', 'b', '$&', own), { maxLength: 3 });
  const cases = fc.tuple(surroundings, surroundings, lines, lines, fc.constantFrom('\n', '\r\n'));
  await fc.assert(
    fc.asyncProperty(cases, async ([head, tail, oldLines, newLines, ending]) => {
      const block = (inner: string[], end: string) => ['<', ...inner, '>'].join(end);
      const file = (inner: string[]) => encode(`${bom}${head}${block(inner, ending)}${tail}`);
      writeFileSync(w.at('a'), file(oldLines));
      const edit = await w.editing('a', block(oldLines, '\n'), block(newLines, '\n'));
      await w.call('edit_text_file', { ...edit, encoding });
      expect(w.bytes('a')).toEqual(file(newLines));
    }),
    { seed: 5, numRuns: 20 },
  );
});

test('a wrong count names the edit, the counts and the lines, and nothing is written', async () => {
  const w = await serveWorkdir({ a: 'v=1\r\nv=1\r\nok\r\n' });
  const edit = await w.editing('a', 'ok', 'fine');
  edit.edits.push({ old_text: 'v=1', new_text: 'v=2', expected_count: 1 });
  expect((await w.fail('edit_text_file', edit)).text).toMatch(
    /EDIT_CONFLICT: .*edits\[1\].*expected 1, found 2 at lines 1, 2\./,
  );
  expect(await w.code('edit_text_file', await w.editing('a', '', 'x'))).toBe('EDIT_CONFLICT');
  expect(await w.revisionOf('a')).toBe(edit.expected_revision);
});

test('text that is not there is answered with the nearest real lines', async () => {
  const w = await serveWorkdir({ a: 'if (a) {\n\tstop();\n}\nif (a) {\n\tproceed();\n}\n' });
  const error = async (old_text: string) =>
    (await w.fail('edit_text_file', await w.editing('a', old_text, ''))).text;
  expect(await error('if (a) {\n    proceed();')).toContain('4: "if (a) {"\n5: "\\tproceed();"');
  expect(await error('procede();')).toContain('5: "\\tproceed();"');
});

const numbered = Array.from({ length: 20 }, (_, n) => `\tstep${n + 1}();`).join('\n');

test.each([
  [
    'part of a line',
    'sum + item.price * item.count, 0);\nreturn total;',
    'item.price * item.qty',
    '1: "sum',
  ],
  ['a straight quote', '# Title\n\nSo it’s done.', "it's", '3: "So it’s done."'],
  ['a plain space', 'a\n10\u00A0km', '10 km', '2: "10\\u00a0km"'],
  ['a late line', numbered, numbered.replace('\tstep15', '  step15'), '15: "\\tstep15();"'],
  ['a long line', `${'word '.repeat(200)}the colour red`, 'the color  red', 'the colour red"'],
  ['nothing like it', 'abc', 'xyz', 'No line is like it'],
])('a conflict over %s shows the place', async (_, content, oldText, shown) => {
  const w = await serveWorkdir({ a: content });
  const { text } = await w.fail('edit_text_file', await w.editing('a', oldText, ''));
  expect(text).toContain(shown);
});

test('a dry run gives the diff that a real one applies, and writes nothing', async () => {
  const before = 'a\nb\nc';
  const w = await serveWorkdir({ a: before });
  const edit = await w.editing('a', 'c', 'C\n');
  const preview = await w.call('edit_text_file', { ...edit, dry_run: true });
  expect(preview).toMatchObject({ edited: false, revision: await w.revisionOf('a') });

  await w.call('edit_text_file', edit);
  expect(applyPatch(before, preview.diff)).toBe(w.text('a'));
  expect(await w.code('edit_text_file', { ...edit, dry_run: true })).toBe('REVISION_CONFLICT');
});

test('a big change has a bounded diff that says so', async () => {
  const w = await serveWorkdir({
    wide: `${'x'.repeat(99)}\n`.repeat(300),
    tall: 'x\n'.repeat(2000),
  });
  for (const [path, count] of [
    ['wide', 300],
    ['tall', 2000],
  ] as const) {
    const result = await w.call('edit_text_file', await w.editing(path, 'x\n', 'y\n', count));
    expect(result).toMatchObject({ edited: true, diff_truncated: true });
    expect(result.diff.length).toBeLessThanOrEqual(16_384);
    if (path === 'wide') expect(result.diff.length).toBeGreaterThan(16_000);
  }
});

test('of 20 edits at one revision exactly one wins', async () => {
  const w = await serveWorkdir({ a: 'x' });
  const edits = await Promise.all(
    Array.from({ length: 20 }, (_, n) => w.editing('a', 'x', `x${n}`)),
  );
  const results = await Promise.all(edits.map((edit) => w.raw('edit_text_file', edit)));

  expect(results.filter(({ text }) => text.includes('REVISION_CONFLICT'))).toHaveLength(19);
  expect(w.text('a')).toBe(`x${results.findIndex(({ isError }) => !isError)}`);
});

test('an edit keeps the mode and the extended attributes', async () => {
  const w = await serveWorkdir({ a: 'x' });
  chmodSync(w.at('a'), 0o6755);
  setAttribute(w.at('a'), 'user.origin', Buffer.of(0, 1, 2));
  setAttribute(w.at('a'), 'user.empty', Buffer.alloc(0));
  const attributes = readAttributes(w.at('a'));

  await w.call('edit_text_file', await w.editing('a', 'x', 'y'));
  expect(statSync(w.at('a')).mode & 0o7777).toBe(0o6755);
  expect(readAttributes(w.at('a'))).toEqual(attributes);
  expect(attributes.get('user.origin')).toEqual(Buffer.of(0, 1, 2));
});

test("an edited file does not pick up its directory's default ACL", async () => {
  const w = await serveWorkdir({ a: 'x' });
  const entries = ['01000700ffffffff', '02000700feff0000', '04000500ffffffff', '10000700ffffffff'];
  const acl = Buffer.from(`02000000${entries.join('')}20000500ffffffff`, 'hex');
  setAttribute(w.root, 'system.posix_acl_default', acl);

  await w.call('edit_text_file', await w.editing('a', 'x', 'y'));
  await w.call('create_text_file', { path: 'b', content: '' });
  const hasAcl = (path: string) => readAttributes(w.at(path)).has('system.posix_acl_access');
  expect([hasAcl('a'), hasAcl('b')]).toEqual([false, true]);
});

test('each refusal has its code, and leaves the file as it was', async () => {
  const files = {
    a: 'xxxx',
    locked: 'x',
    linked: 'x',
    big: 'x'.repeat(2001),
    nul: `${'x'.repeat(1500)}\0`,
  };
  const w = await serveWorkdir(files, { maxWriteBytes: 2000, limits: { maxEditsPerCall: 1 } });
  chmodSync(w.at('locked'), 0o444);
  linkSync(w.at('linked'), w.at('twin'));
  const plain = await w.editing('a', 'xxxx', 'y');

  const refusals: [string, object][] = [
    ['TOO_MANY_EDITS', { ...plain, edits: [...plain.edits, ...plain.edits] }],
    ['INVALID_REQUEST', { ...plain, edits: [] }],
    ['BINARY_CONTENT_NOT_ALLOWED', await w.editing('a', 'x', '\0')],
    ['BINARY_CONTENT_NOT_ALLOWED', await w.editing('a', '\uD83D', 'y')],
    ['WRITE_TOO_LARGE', await w.editing('a', 'x', 'é'.repeat(1000))],
    ['WRITE_TOO_LARGE', await w.editing('a', 'x', 'y'.repeat(501), 4)],
    ['WRITE_TOO_LARGE', await w.editing('a', 'x', 'y'.repeat(1900), 4)],
    ['WRITE_TOO_LARGE', await w.editing('big', 'x', '', 2001)],
    ['REVISION_CONFLICT', { ...plain, expected_revision: '' }],
    ['PATH_NOT_FOUND', { ...plain, path: 'gone' }],
    ['ACCESS_DENIED', await w.editing('locked', 'x', 'y')],
    ['MULTIPLE_HARDLINKS_NOT_SUPPORTED', await w.editing('linked', 'x', 'y')],
    ['BINARY_FILE', await w.editing('nul', 'x', 'y', 1500)],
  ];
  for (const [code, args] of refusals)
    expect(await w.code('edit_text_file', { ...args })).toBe(code);
  for (const [path, content] of Object.entries(files)) expect(w.text(path)).toBe(content);
});
