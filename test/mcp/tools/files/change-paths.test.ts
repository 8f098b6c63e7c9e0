import { lstatSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch } from '../../../support/scratch.js';
import { serveWorkdir } from '../../../support/served-workdir.js';

const move = (path: string, destination: string) => ({ action: 'move', path, destination });
const copy = (path: string, destination: string) => ({ action: 'copy', path, destination });
const remove = (path: string) => ({ action: 'delete', path });

/** Each path with its text, `/` for a directory, or a link's target. */
function contentOf(root: string, below = ''): Record<string, string> {
  const entries = readdirSync(join(root, below)).flatMap((name) => {
    const [path, full] = [join(below, name), join(root, below, name)];
    const stats = lstatSync(full);
    if (stats.isDirectory()) return [[path, '/'], ...Object.entries(contentOf(root, path))];
    return [[path, stats.isFile() ? readFileSync(full, 'utf8') : readlinkSync(full)]];
  });
  return Object.fromEntries(entries);
}

test('files and folders are moved, copied and deleted as one change, which one call takes back', async () => {
  const w = await serveWorkdir({ a: 'a', b: 'b', 'd/.DS_Store': 's', 'd/e/f': 'f', 'old/x': 'x' });
  const outside = scratch({ kept: 'k' });
  symlinkSync(outside, w.at('old/link'));
  symlinkSync('e/f', w.at('d/link'));
  const before = contentOf(w.root);
  const changes = [move('a', '2025/May/'), move('b', 'a'), copy('d', 'c'), remove('old')];
  expect(await w.call('change_paths', { changes, dry_run: true })).toMatchObject({ files: 7 });
  expect(contentOf(w.root)).toEqual(before);

  const { change_id } = await w.call('change_paths', { changes });
  expect(w.names()).toEqual(['2025', 'a', 'c', 'd']);
  expect([w.text('2025/May/a'), w.text('a'), contentOf(outside)]).toEqual([
    'a',
    'b',
    { kept: 'k' },
  ]);
  expect(contentOf(w.at('c'))).toEqual(contentOf(w.at('d')));
  await w.call('undo_change', { workdir: null, change_id });
  expect(contentOf(w.root)).toEqual(before);
});

test('every refusal is named, and nothing changes', async () => {
  const w = await serveWorkdir({ a: 'a', b: 'b', 'd/c': 'c' });
  const before = contentOf(w.root);
  const refused = [remove('a'), move('b', 'x'), copy('d', 'd/d'), move('b', 'd/c/b'), remove('')];
  const { text } = await w.fail('change_paths', { changes: [move('a', 'x'), ...refused] });
  expect(text.match(/(?<=\()[A-Z_]+(?=\)$)/gm)).toEqual([
    'PATH_NOT_FOUND',
    'PATH_ALREADY_EXISTS',
    'INVALID_REQUEST',
    'NOT_A_DIRECTORY',
    'ROOT_MUTATION_NOT_ALLOWED',
  ]);
  expect(await w.code('change_paths', { changes: [{ action: 'move', path: 'a' }] })).toBe(
    'INVALID_REQUEST',
  );
  expect(contentOf(w.root)).toEqual(before);
});

test.each([
  [{ 'd/sub/.env': 'MADE_UP=1' }],
  [{ 'd/private/a': 'a' }],
  [{ 'd/app/.git/HEAD': 'ref' }],
  [{ 'd/app/.git': 'gitdir: elsewhere' }],
  [{ 'd/HEAD': 'ref', 'd/objects/a': '', 'd/refs/a': '' }],
])('a folder with %j is never taken whole', async (files) => {
  const w = await serveWorkdir(files, { filters: { extra_deny_globs: ['private'] } });
  const before = contentOf(w.root);
  for (const change of [move('d', 'e'), copy('d', 'e'), remove('d')]) {
    expect(await w.code('change_paths', { changes: [change] })).toBe('DENIED_PATH');
  }
  expect(contentOf(w.root)).toEqual(before);
});

test('nothing is put where it would be denied', async () => {
  const w = await serveWorkdir({ a: 'a', 'd/b': 'b' }, { filters: { extra_deny_globs: ['/e/a'] } });
  for (const changes of [[move('a', 'a.pem')], [move('a', 'd/'), copy('d', 'e')]]) {
    expect(await w.code('change_paths', { changes })).toBe('DENIED_PATH');
  }
  expect(w.names()).toEqual(['a', 'd']);
});

test('what the history cannot keep is not deleted, though it can be moved', async () => {
  const history = { dir: join(scratch(), 'history'), maxBytes: 2 ** 20, retentionMs: 1e6 };
  const w = await serveWorkdir({ 'd/large': Buffer.alloc(2 ** 21) }, { server: { history } });
  expect(await w.code('change_paths', { changes: [remove('d')] })).toBe('SNAPSHOT_UNAVAILABLE');
  const { change_id } = await w.call('change_paths', { changes: [move('d', 'e/f')] });
  await w.call('undo_change', { workdir: null, change_id });
  expect([w.names(), w.names('d')]).toEqual([['d'], ['large']]);
});

test('a folder that holds only .DS_Store says how to delete it', async () => {
  const w = await serveWorkdir({ 'd/.DS_Store': '' });
  const deletion = { path: 'd', expected_revision: await w.revisionOf('d') };
  expect((await w.fail('delete_directory', deletion)).text).toContain('change_paths deletes it');
  await w.call('change_paths', { changes: [remove('d')] });
  expect(w.names()).toEqual([]);
});

test('any list of changes is made whole or not at all, and is undone exactly', async () => {
  const path = fc.constantFrom('a', 'b', 'd', 'd/a', 'd/e', 'd/e/a', 'n', 'n/a', 'n/e', 'd/n');
  const change = fc
    .tuple(fc.constantFrom(move, move, copy, remove), path, path)
    .map(([make, from, to]) => make(from, to));
  const w = await serveWorkdir({ a: '1', b: '2', 'd/a': '3', 'd/e/a': '4' });
  const before = contentOf(w.root);
  await fc.assert(
    fc.asyncProperty(fc.array(change, { minLength: 12, maxLength: 12 }), async (offered) => {
      const changes: object[] = [];
      for (const next of offered) {
        const trial = await w.raw('change_paths', { changes: [...changes, next], dry_run: true });
        if (!trial.isError) changes.push(next);
      }
      const { change_id } = changes.length > 0 ? await w.call('change_paths', { changes }) : {};
      if (change_id) await w.call('undo_change', { workdir: null, change_id });
      expect(contentOf(w.root)).toEqual(before);
    }),
    { seed: 3, numRuns: 15, endOnFailure: true },
  );
});
