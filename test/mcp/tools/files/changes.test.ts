import { join } from 'node:path';
import { expect, test } from 'vitest';
import { History } from '../../../../history/history.js';
import { hashOf } from '../../../../history/store/objects.js';
import { listed, readTree, shell } from '../../../history/fixture.js';
import { scratch } from '../../../support/scratch.js';
import { type ServedWorkdir, serveWorkdir } from '../../../support/served-workdir.js';

const FILES = {
  'a.txt': 'one one\n',
  'dir/b.txt': 'one\n',
  'dir/.env': 'SECRET',
  '.gitignore': '*.txt',
};

const at = async (w: ServedWorkdir, path: string) => ({
  path,
  expected_revision: await w.revisionOf(path),
});
const replacing = async (w: ServedWorkdir, path: string) => ({
  ...(await at(w, path)),
  edits: [{ old_text: 'one', new_text: 'two', replace_all: true }],
});
const undo = async (w: ServedWorkdir, change_id: string, more = {}) =>
  (await w.client.callTool({ name: 'undo_change', arguments: { change_id, ...more } }))
    .structuredContent;

test.for([
  ['create_text_file', () => ({ path: 'new/deep/c', content: 'c', parents: true })],
  ['create_directory', () => ({ path: 'new/deep', parents: true })],
  ['edit_text_file', (w) => replacing(w, 'a.txt')],
  [
    'edit_text_files',
    async (w) => ({ files: [await replacing(w, 'a.txt'), await replacing(w, 'dir/b.txt')] }),
  ],
  ['delete_file', (w) => at(w, 'dir/b.txt')],
  ['delete_directory', (w) => at(w, 'empty')],
  ['move_path', () => ({ path: 'dir', destination: 'moved' })],
  ['move_path', () => ({ path: 'a.txt', destination: 'dir/a' })],
  ['copy_file', () => ({ path: 'a.txt', destination: 'copy' })],
  [
    'upload_binary_file',
    async (w) => ({ ...(await at(w, 'a.txt')), overwrite: true, data_base64: 'AAE=' }),
  ],
] as const)('one call takes back %s, and one puts it back', async ([tool, argumentsFor]) => {
  const w = await serveWorkdir(FILES);
  shell(w.root, 'mkdir -m 750 empty');
  const before = readTree(w.root);
  const { change_id } = await w.call(tool, await argumentsFor(w));
  const after = readTree(w.root);

  const undone = await undo(w, change_id);
  expect(undone).toMatchObject({ undone: true, complete: true });
  expect(readTree(w.root)).toEqual(before);
  expect(await undo(w, undone.change_id)).toMatchObject({ undone: true, complete: true });
  expect(readTree(w.root)).toEqual(after);
  await undo(w, change_id);
  await undo(w, change_id, { redo: true });
  expect(readTree(w.root)).toEqual(after);
});

test('a move, an edit and a deletion of one file are undone newest first', async () => {
  const w = await serveWorkdir(FILES);
  const before = readTree(w.root);
  const changes = [
    await w.call('move_path', { path: 'a.txt', destination: 'c.txt' }),
    await w.call('edit_text_file', await replacing(w, 'c.txt')),
    await w.call('delete_file', await at(w, 'c.txt')),
  ];
  expect(await w.code('undo_change', { workdir: undefined, change_id: changes[0].change_id })).toBe(
    'UNDO_CONFLICT',
  );
  for (const { change_id } of changes.reverse()) await undo(w, change_id);
  expect(readTree(w.root)).toEqual(before);
});

test('the list is newest first, in pages, by path, and has no call that changed nothing', async () => {
  const w = await serveWorkdir(FILES);
  const edited = await w.call('edit_text_file', await replacing(w, 'a.txt'));
  await w.call('delete_file', await at(w, 'dir/b.txt'));
  await w.fail('create_text_file', { path: 'a.txt', content: '' });
  await undo(w, edited.change_id);

  const first = await w.call('list_changes', { limit: 2 });
  const second = await w.call('list_changes', { before: first.next_before });
  expect([...first.changes, ...second.changes]).toMatchObject([
    { made_by: 'undo', of_change: edited.change_id },
    { made_by: 'delete_file' },
    { made_by: 'edit_text_file', change_id: edited.change_id, state: 'undone' },
  ]);
  expect(second.next_before).toBeNull();
  expect((await w.call('list_changes', { path: 'dir' })).changes.map(listed)).toEqual([
    ['deleted dir/b.txt'],
  ]);
});

test('the reply says when the old content is too large to keep', async () => {
  const history = { dir: join(scratch(), 'history'), maxBytes: 1_000_000, retentionMs: 60_000 };
  const w = await serveWorkdir({ large: 'x'.repeat(500_000) }, { server: { history } });
  const { change_id, note } = await w.call('delete_file', await at(w, 'large'));
  expect(note).toContain('too large');
  expect(await undo(w, change_id)).toMatchObject({ undone: false, complete: false });
});

test('a server neither lists nor undoes the changes of a folder that it does not serve for writing', async () => {
  const owner = await serveWorkdir(FILES);
  const { change_id } = await owner.call('delete_file', await at(owner, 'a.txt'));
  const server = { history: owner.settings.history };
  const other = await serveWorkdir({}, { server });
  const reader = await serveWorkdir({}, { server, root: owner.root, readOnly: true });
  const request = { workdir: undefined, change_id };

  expect((await other.call('list_changes')).changes).toEqual([]);
  expect(await other.code('undo_change', request)).toBe('SNAPSHOT_UNAVAILABLE');
  expect(await other.code('undo_change', { ...request, force: true })).toBe('SNAPSHOT_UNAVAILABLE');
  expect(await reader.code('undo_change', request)).toBe('WORKDIR_READ_ONLY');
});

test('a name that has been denied since is not listed', async () => {
  const owner = await serveWorkdir(FILES);
  await owner.call('delete_file', await at(owner, 'a.txt'));
  const filters = { extra_deny_globs: ['a.txt'] };
  const w = await serveWorkdir(
    {},
    { server: { history: owner.settings.history }, root: owner.root, filters },
  );
  expect((await w.call('list_changes')).changes).toMatchObject([{ files: [], hidden_files: 1 }]);
});

test('undo of a move does not carry a denied file to a name that can be read', async () => {
  const w = await serveWorkdir(
    { 'decoy/a': '' },
    { filters: { extra_deny_globs: ['config/secret'] } },
  );
  const { change_id } = await w.call('move_path', { path: 'decoy', destination: 'config' });
  shell(w.root, 'echo made-up >config/secret');
  expect(await w.code('undo_change', { workdir: undefined, change_id })).toBe('DENIED_PATH');
  expect(w.names()).toEqual(['config']);
});

test('a refused deletion of a full directory copies none of it', async () => {
  const w = await serveWorkdir(FILES);
  expect(await w.code('delete_directory', await at(w, 'dir'))).toBe('DIRECTORY_NOT_EMPTY');
  const history = new History(w.settings.history, w.log);
  expect(history.objects.has(hashOf(FILES['dir/b.txt']))).toBe(false);
  await history.close();
});
