import { statSync, symlinkSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { acquireLease } from '../../../../leases/lease.js';
import { leaveMarker } from '../../../support/leave-marker.js';
import { serveWorkdir } from '../../../support/served-workdir.js';

test('a new file holds the text byte for byte, with the usual mode', async () => {
  const w = await serveWorkdir({ usual: '' });
  const content = '\uFEFFé\r\n$&\n';
  expect(await w.call('create_text_file', { path: './a', content })).toEqual({
    change_id: expect.any(String),
    workdir: 'w',
    path: 'a',
    created: true,
    bytes_written: 10,
    revision: await w.revisionOf('a'),
  });
  expect(w.text('a')).toBe(content);
  expect(statSync(w.at('a')).mode).toBe(statSync(w.at('usual')).mode);
});

test.each([
  ['create_text_file', { content: '' }],
  ['create_directory', {}],
  ['upload_binary_file', { data_base64: '' }],
])('%s needs a free name in an existing directory', async (tool, args) => {
  const w = await serveWorkdir({ file: 'kept', 'dir/x': '' });
  symlinkSync('nowhere', w.at('dangling'));
  const code = (path: string) => w.code(tool, { ...args, path });

  for (const path of ['file', 'dir', 'dangling'])
    expect(await code(path)).toBe('PATH_ALREADY_EXISTS');
  expect(await code('gone/x')).toBe('PARENT_NOT_FOUND');
  expect(await code('file/x')).toBe('NOT_A_DIRECTORY');
  expect(await code('dangling/x')).toBe('SYMLINK_NOT_ALLOWED');
  expect(await code('x'.repeat(256))).toBe('ACCESS_DENIED');
  expect([w.names(), w.text('file')]).toEqual([['dangling', 'dir', 'file'], 'kept']);
});

test('text that is too long or not text is refused before any parent is made', async () => {
  const w = await serveWorkdir({}, { maxWriteBytes: 4 });
  const code = (content: string) =>
    w.code('create_text_file', { path: 'd/a', content, parents: true });
  expect(await code('ééé')).toBe('WRITE_TOO_LARGE');
  expect(await code('\0')).toBe('BINARY_CONTENT_NOT_ALLOWED');
  expect(await code('\uDC00')).toBe('BINARY_CONTENT_NOT_ALLOWED');
  expect(w.names()).toEqual([]);
});

test('calls that make the same parents at once all succeed, and one name has one winner', async () => {
  const w = await serveWorkdir();
  const create = (name: string) =>
    w.raw('create_text_file', { path: `a/b/c/${name}`, content: name, parents: true });
  const [directory, ...files] = await Promise.all([
    w.call('create_directory', { path: 'a/b/d', parents: true }),
    ...['1', '2', 'same', 'same'].map(create),
  ]);
  expect(files.filter(({ isError }) => isError)).toHaveLength(1);
  expect(w.names('a/b/c')).toEqual(['1', '2', 'same']);
  expect(directory).toMatchObject({ created: true, revision: await w.revisionOf('a/b/d') });
});

test('a file, then its emptied directory, is deleted at its revision only', async () => {
  const w = await serveWorkdir({ 'd/a': 'abc' });
  const directory = { path: 'd', expected_revision: await w.revisionOf('d') };
  const file = { path: 'd/a', expected_revision: await w.revisionOf('d/a') };

  expect(await w.code('delete_directory', directory)).toBe('DIRECTORY_NOT_EMPTY');
  expect(await w.code('delete_file', { ...directory, path: 'd/a' })).toBe('REVISION_CONFLICT');
  expect(await w.call('delete_file', file)).toEqual({
    change_id: expect.any(String),
    workdir: 'w',
    path: 'd/a',
    deleted: true,
    bytes_deleted: 3,
    revision_deleted: file.expected_revision,
  });
  expect(await w.code('delete_directory', { ...file, path: 'd' })).toBe('REVISION_CONFLICT');

  const expected_revision = await w.revisionOf('d');
  expect(await w.call('delete_directory', { path: 'd', expected_revision })).toMatchObject({
    deleted: true,
    revision_deleted: expected_revision,
  });
  expect(w.names()).toEqual([]);
});

test('a filtered entry keeps its directory from being deleted, unnamed', async () => {
  const w = await serveWorkdir({ 'd/secret.pem': '' });
  const args = { path: 'd', expected_revision: await w.revisionOf('d') };
  const { code, text } = await w.fail('delete_directory', args);
  expect(code).toBe('DIRECTORY_NOT_EMPTY');
  expect(text).not.toContain('secret');
});

async function serveWithBridge() {
  const w = await serveWorkdir({ a: 'x', 'd/b': '' });
  return { w, stateDir: w.settings.stateDir, workdir: w.settings.workdirs[0]! };
}

test('while another holds the writer lease every change is refused, and reads go on', async () => {
  const { w, stateDir, workdir } = await serveWithBridge();
  const lease = acquireLease(stateDir, workdir);
  onTestFinished(() => lease.release());
  const edit = await w.editing('a', 'x', 'y');
  const changes = {
    create_text_file: { path: 'e/new', content: '', parents: true },
    create_directory: { path: 'e/new', parents: true },
    upload_binary_file: { path: 'new', data_base64: '' },
    edit_text_file: edit,
    delete_file: { path: 'a', expected_revision: edit.expected_revision },
    delete_directory: { path: 'd', expected_revision: edit.expected_revision },
    change_paths: { changes: [{ action: 'delete', path: 'a' }] },
    move_path: { path: 'a', destination: 'new' },
    copy_file: { path: 'a', destination: 'new' },
  };
  for (const [tool, args] of Object.entries(changes)) {
    expect([tool, await w.code(tool, args)]).toEqual([tool, 'WORKDIR_BUSY']);
  }
  expect((await w.call('edit_text_file', { ...edit, dry_run: true })).diff).toContain('+y');
  expect(w.names()).toEqual(['a', 'd']);
});

test('overlapping writes share the lease, and free it whether they fail or not', async () => {
  const { w, stateDir, workdir } = await serveWithBridge();
  const paths = ['1', '2', '3', '4', 'a'];
  const results = await Promise.all(
    paths.map((path) => w.raw('create_text_file', { path, content: '' })),
  );
  expect(results.map(({ isError }) => Boolean(isError))).toEqual([
    false,
    false,
    false,
    false,
    true,
  ]);
  expect(() => acquireLease(stateDir, workdir).release()).not.toThrow();
});

test('a marker stops changes', async () => {
  const { w, stateDir, workdir } = await serveWithBridge();
  leaveMarker(stateDir, workdir);
  expect(await w.code('create_directory', { path: 'new' })).toBe('WORKDIR_RECOVERY_REQUIRED');
});

test('the audit holds paths and counts, and never text, queries or patterns', async () => {
  const w = await serveWorkdir();
  const { revision } = await w.call('create_text_file', { path: './a', content: 'SECRET' });
  await w.call('search_text', { query: 'SECRET', glob: '!SECRET' });
  await w.call('find_files', { pattern: 'SECRET' });
  const edits = [{ old_text: 'SECRET', new_text: 'SECRETS' }];
  const edited = await w.call('edit_text_file', { path: 'a', expected_revision: revision, edits });
  await w.call('read_text_file', { path: 'a' });
  await w.call('delete_file', { path: 'a', expected_revision: edited.revision });
  await w.fail('stat_file', { path: 'a' });

  expect(w.log.records).toMatchObject([
    { tool: 'create_text_file', workdir: 'w', path: './a', bytes_written: 6, revision },
    { tool: 'search_text', path: '', returned: 1, truncated: false },
    { tool: 'find_files', returned: 0, truncated: false },
    { edit_count: 1, bytes_before: 6, bytes_after: 7, revision: edited.revision },
    { has_more: false, bytes_returned: 7, start_line: 1, end_line: 1 },
    { bytes_deleted: 7, revision: edited.revision },
    { success: false, error_code: 'PATH_NOT_FOUND', workdir: 'w', path: 'a' },
  ]);
  expect(JSON.stringify(w.log.records)).not.toContain('SECRET');
});
