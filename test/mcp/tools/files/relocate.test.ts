import { randomBytes } from 'node:crypto';
import { chmodSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { serveWorkdir } from '../../../support/served-workdir.js';

test('a file and a whole directory move', async () => {
  const w = await serveWorkdir({ a: 'x', 'd/.env': 'KEY' });
  expect(await w.call('move_path', { path: 'a', destination: './d/b' })).toEqual({
    change_id: expect.any(String),
    workdir: 'w',
    path: 'a',
    destination: 'd/b',
    moved: true,
    revision: await w.revisionOf('d/b'),
  });
  await w.call('move_path', { path: 'd', destination: 'e' });
  expect([w.names(), w.names('e')]).toEqual([['e'], ['.env', 'b']]);
});

test('a copy has the same bytes and permissions, without setuid', async () => {
  const bytes = randomBytes(2_500_000);
  const w = await serveWorkdir({ a: bytes, empty: '' });
  chmodSync(w.at('a'), 0o4700);
  expect(await w.call('copy_file', { path: 'a', destination: 'b' })).toMatchObject({
    copied: true,
    bytes_written: bytes.length,
    revision: await w.revisionOf('b'),
  });
  expect([w.bytes('a').equals(bytes), w.bytes('b').equals(bytes)]).toEqual([true, true]);
  expect(statSync(w.at('b')).mode & 0o7777).toBe(0o700);
  expect((await w.call('copy_file', { path: 'empty', destination: 'c' })).bytes_written).toBe(0);
});

test.each(['move_path', 'copy_file'])(
  '%s never overwrites, and filters both ends',
  async (tool) => {
    const files = { a: 'a', b: 'b', 'k.pem': '', 'd/x': '', '.git/config': '' };
    const w = await serveWorkdir(files, { filters: { allow_hidden: true } });
    symlinkSync('d', w.at('link'));
    const refusals = [
      ['a', 'b', 'PATH_ALREADY_EXISTS'],
      ['a', 'a', 'PATH_ALREADY_EXISTS'],
      ['a', 'd', 'PATH_ALREADY_EXISTS'],
      ['a', 'gone/a', 'PARENT_NOT_FOUND'],
      ['a', '../a', 'PATH_OUTSIDE_WORKDIR'],
      ['a', '', 'ROOT_MUTATION_NOT_ALLOWED'],
      ['a', 'a.pem', 'DENIED_PATH'],
      ['a', '.git/hook', 'DENIED_PATH'],
      ['a', 'link/a', 'SYMLINK_NOT_ALLOWED'],
      ['k.pem', 'k.txt', 'DENIED_PATH'],
      ['link', 'new', tool === 'move_path' ? 'SYMLINK_NOT_ALLOWED' : 'NOT_A_FILE'],
      ['gone', 'new', 'PATH_NOT_FOUND'],
    ];
    for (const [path, destination, code] of refusals) {
      expect([path, destination, await w.code(tool, { path, destination })]).toEqual([
        path,
        destination,
        code,
      ]);
    }
    expect([w.text('a'), w.text('b'), w.names('d')]).toEqual(['a', 'b', ['x']]);
  },
);

test('a move changes the visibility of nothing inside the directory', async () => {
  const files = { 'app/config/db.yml': '', 'lib/db.yml': '', 'logs/a.log': '', 'var/state/db': '' };
  const filters = { extra_deny_globs: ['app/config/*.yml', 'etc/*.yml', '*.log'] };
  const w = await serveWorkdir(files, { filters, reservedPaths: ['var/state'] });
  const move = (path: string, destination: string) => w.fail('move_path', { path, destination });

  for (const refusal of [
    await move('app/config', 'c'),
    await move('app', 'c'),
    await move('lib', 'etc'),
  ]) {
    expect(refusal.code).toBe('DENIED_PATH');
    expect(refusal.text).not.toContain('db.yml');
  }
  expect((await move('var', 'open')).code).toBe('RESERVED_PATH');
  expect((await move('lib', 'lib/inner')).code).toBe('INVALID_REQUEST');
  await w.call('move_path', { path: 'logs', destination: 'old' });
  expect(w.names()).toEqual(['app', 'lib', 'old', 'var']);
});

test('a tree too large to check against the deny list stays where it is', async () => {
  const options = { filters: { extra_deny_globs: ['x/y'] }, limits: { maxWalkEntries: 1 } };
  const w = await serveWorkdir({ 'd/a': '', 'd/b': '' }, options);
  expect(await w.code('move_path', { path: 'd', destination: 'e' })).toBe('DENIED_PATH');
});
