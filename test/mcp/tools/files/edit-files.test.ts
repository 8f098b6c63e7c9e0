import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { serveWorkdir } from '../../../support/served-workdir.js';

test('replace_all takes any number of matches but none, with either line ending', async () => {
  const w = await serveWorkdir({ a: 'x\nx\r\nx\n' });
  const replacing = async (old_text: string, more = {}) => ({
    path: 'a',
    expected_revision: await w.revisionOf('a'),
    edits: [{ old_text, new_text: 'y\n', replace_all: true, ...more }],
  });
  expect((await w.fail('edit_text_file', await replacing('z'))).text).toMatch(
    /EDIT_CONFLICT: .*expected at least 1, found 0/,
  );
  const miscounted = await replacing('x', { expected_count: 2 });
  expect((await w.fail('edit_text_file', miscounted)).text).toContain('expected 2, found 3');
  expect((await w.call('edit_text_file', await replacing('x\n'))).replacements).toBe(3);
  expect(w.text('a')).toBe('y\ny\r\ny\n');
});

test('several files change in one call, after a dry run that changes none', async () => {
  const w = await serveWorkdir({ a: 'one\n', 'd/b': Buffer.from('café\n', 'latin1') });
  const files = [
    await w.editing('a', 'one', 'two'),
    { ...(await w.editing('d/b', 'café', 'thé')), encoding: 'latin1' },
  ];
  const preview = await w.call('edit_text_files', { files, dry_run: true });
  expect([preview.edited, w.text('a')]).toEqual([false, 'one\n']);

  const result = await w.call('edit_text_files', { files });
  expect([w.text('a'), w.bytes('d/b').toString('latin1')]).toEqual(['two\n', 'thé\n']);
  expect(result.files).toMatchObject([
    { path: 'a', revision: await w.revisionOf('a'), diff: preview.files[0].diff },
    { path: 'd/b', revision: await w.revisionOf('d/b'), diff: expect.stringContaining('+thé') },
  ]);
});

test('if any file fails a check, none changes, and the error names each failure', async () => {
  const w = await serveWorkdir({ good: 'x', twice: 'xx', stale: 'x', locked: 'x' });
  chmodSync(w.at('locked'), 0o444);
  const good = await w.editing('good', 'x', 'y');
  const files = [
    good,
    await w.editing('twice', 'x', 'y'),
    { ...good, path: 'stale' },
    await w.editing('locked', 'x', 'y'),
    { ...good, path: './good' },
  ];
  const { code, text } = await w.fail('edit_text_files', { files });
  expect(code).toBe('EDIT_CONFLICT');
  expect(text.split('\n')).toEqual([
    expect.stringContaining('No file was changed, because 4 of 5'),
    expect.stringMatching(/w:twice .*found 2/),
    expect.stringMatching(/w:stale .*REVISION_CONFLICT/),
    expect.stringMatching(/w:locked is read-only/),
    expect.stringMatching(/w:good is in `files` twice/),
  ]);
  expect(await w.revisionOf('good')).toBe(good.expected_revision);
});

test('each path passes the same checks as a single edit, and the call has limits', async () => {
  const options = { filters: { allow_hidden: true }, maxWriteBytes: 200 };
  const w = await serveWorkdir({ a: 'x', '.env': 'x', '.git/config': 'x' }, options);
  const a = await w.editing('a', 'x', 'y');
  const code = (...files: object[]) => w.code('edit_text_files', { files });
  const long = await w.editing('a', 'x', 'y'.repeat(150));

  expect(await code(a, { ...a, path: '.env' })).toBe('DENIED_PATH');
  expect(await code(a, await w.editing('.git/config', 'x', 'y'))).toBe('DENIED_PATH');
  expect(await code(a, { ...a, path: '../a' })).toBe('PATH_OUTSIDE_WORKDIR');
  expect(await code({ ...a, edits: Array(51).fill(a.edits[0]) })).toBe('TOO_MANY_EDITS');
  expect(await code(long, long)).toBe('WRITE_TOO_LARGE');
  expect(await code(...Array(51).fill(a))).toBe('INVALID_REQUEST');
  expect(w.text('a')).toBe('x');

  const readOnly = await serveWorkdir({ a: 'x' }, { readOnly: true });
  expect(await readOnly.code('edit_text_files', { files: [a] })).toBe('WORKDIR_READ_ONLY');
});

test('of two calls on the same files in opposite orders, one changes both', async () => {
  const w = await serveWorkdir({ a: 'x', b: 'x' });
  const editing = (text: string, ...paths: string[]) =>
    Promise.all(paths.map((path) => w.editing(path, 'x', text)));
  const calls = [await editing('1', 'a', 'b'), await editing('2', 'b', 'a')];
  const results = await Promise.all(calls.map((files) => w.raw('edit_text_files', { files })));
  expect(results.filter(({ isError }) => isError)).toMatchObject([
    { text: expect.stringContaining('No file was changed') },
  ]);
  expect(w.text('a') + w.text('b')).toMatch(/^(11|22)$/);
});

test('an edit says that it left the same word with its accent composed another way', async () => {
  const w = await serveWorkdir({ mixed: 'cafe\u0301 caf\u00E9', plain: 'caf\u00E9' });
  const files = [
    await w.editing('mixed', 'caf\u00E9', 'bar'),
    await w.editing('plain', 'caf\u00E9', 'bar'),
  ];
  const notes = (await w.call('edit_text_files', { files })).files.map(({ note }) => note);
  expect(notes).toEqual([expect.stringContaining('was not replaced'), undefined]);
});
