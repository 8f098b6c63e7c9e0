import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { pathsOf, serveWorkdir } from '../../../support/served-workdir.js';

const inLatin1 = (root: string, path: string) =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);

const namesIn = (listing) => listing.entries.map(({ name }) => name);

test('a name that is not UTF-8 is listed with escapes, and every tool takes that name', async () => {
  const w = await serveWorkdir();
  mkdirSync(inLatin1(w.root, 'été'));
  writeFileSync(inLatin1(w.root, 'été/café.txt'), 'one\n');

  const [{ path: folder }] = (await w.call('list_directory')).entries;
  const [{ path }] = (await w.call('list_directory', { path: folder })).entries;
  expect(path).toBe('\uFFFDxE9t\uFFFDxE9/caf\uFFFDxE9.txt');
  expect(pathsOf(await w.call('find_files', { pattern: '*.txt' }))).toEqual([path]);

  await w.call('edit_text_file', await w.editing(path, 'one', 'two'));
  expect((await w.call('read_text_file', { path })).content).toBe('two\n');
  const { content } = await w.raw('download_binary_file', { path });
  const { uri } = content.find(({ type }) => type === 'resource').resource;
  expect((await w.client.readResource({ uri })).contents).toMatchObject([{ text: 'two\n' }]);

  await w.call('copy_file', { path, destination: 'copy\uFFFDxFF' });
  await w.call('move_path', { path, destination: 'moved\uFFFDxFE' });
  await w.call('create_text_file', { path: 'new\uFFFDx80/a', content: '', parents: true });
  await w.call('delete_directory', { path: folder, expected_revision: await w.revisionOf(folder) });
  expect(readdirSync(w.root, 'latin1').sort()).toEqual(['copyÿ', 'movedþ', 'new\x80']);

  const copy = 'copy\uFFFDxFF';
  await w.call('delete_file', { path: copy, expected_revision: await w.revisionOf(copy) });
  expect(readdirSync(w.root)).toHaveLength(2);
});

test('a real name that looks escaped works as typed, and is listed apart from its twin', async () => {
  const w = await serveWorkdir({ 'caf\uFFFDxE9': 'real' });
  const read = async (path: string) => (await w.call('read_text_file', { path })).content;
  expect(await read('caf\uFFFDxE9')).toBe('real');

  writeFileSync(inLatin1(w.root, 'café'), 'latin');
  const names = namesIn(await w.call('list_directory'));
  expect(await Promise.all(names.map(read))).toEqual(['latin', 'real']);
});

test('the name that other programs show leads to the escaped one', async () => {
  const w = await serveWorkdir();
  writeFileSync(inLatin1(w.root, 'café'), '');
  expect((await w.raw('stat_file', { path: 'caf\uFFFD' })).text).toContain('"caf\uFFFDxE9"');
});

test('escapes get past no filter', async () => {
  const filters = { extra_deny_globs: ['café', 'plan?.txt'] };
  const w = await serveWorkdir({ '.env': 'x', café: 'x' }, { filters });
  for (const name of ['é.pem', 'plané.txt', '.é']) writeFileSync(inLatin1(w.root, name), 'x');
  const code = (path: string) => w.code('read_text_file', { path });

  expect(namesIn(await w.call('list_directory'))).toEqual([]);
  expect(await code('\uFFFDxE9.pem')).toBe('DENIED_PATH');
  expect(await code('plan\uFFFDxE9.txt')).toBe('DENIED_PATH');
  expect(await code('.\uFFFDxE9')).toBe('HIDDEN_PATH_NOT_ALLOWED');
  expect(await code('\uFFFDx2Eenv')).toBe('PATH_NOT_FOUND');
  expect(await code('caf\uFFFDxC3\uFFFDxA9')).toBe('PATH_NOT_FOUND');
});
