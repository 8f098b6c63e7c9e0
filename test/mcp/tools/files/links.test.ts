import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../../../support/scratch.js';
import { pathsOf, serveWorkdir, type WorkdirOptions } from '../../../support/served-workdir.js';

async function withLinks(
  files: Record<string, string>,
  links: Record<string, string>,
  options?: WorkdirOptions,
) {
  const w = await serveWorkdir(files, options);
  for (const [path, target] of Object.entries(links)) symlinkSync(target, w.at(path));
  return w;
}

test('every read follows a link to a file, and tells the path to change', async () => {
  const w = await withLinks({ 'AGENTS.md': 'rules\n' }, { 'CLAUDE.md': 'AGENTS.md' });
  const path = 'CLAUDE.md';
  const real = { path, real_path: 'AGENTS.md' };

  const page = await w.call('read_text_file', { path });
  expect(page).toMatchObject({ ...real, content: 'rules\n' });
  expect((await w.call('read_text_files', { paths: [path] })).files).toMatchObject([real]);
  expect(await w.call('stat_file', { path })).toMatchObject({ ...real, type: 'symlink' });
  expect((await w.call('download_binary_file', { path })).size).toBe(6);
  const { contents } = await w.client.readResource({ uri: `serverfs://w/${path}` });
  expect(contents).toMatchObject([{ text: 'rules\n' }]);
  await w.call('copy_file', { path, destination: 'copy' });
  expect(w.text('copy')).toBe('rules\n');

  const edit = { expected_revision: page.revision, edits: [{ old_text: 'r', new_text: 'R' }] };
  expect((await w.fail('edit_text_file', { ...edit, path })).text).toMatch(
    /SYMLINK_NOT_ALLOWED.*stat_file gives the real path/,
  );
  await w.call('edit_text_file', { ...edit, path: page.real_path });
  expect(w.text(path)).toBe('Rules\n');
  expect(await w.call('read_text_file', { path: 'AGENTS.md' })).not.toHaveProperty('real_path');
});

test("a workspace's linked package is listed, found and searched under its real path", async () => {
  const w = await withLinks(
    { 'packages/ui/index.js': 'hit', 'app/node_modules/x': '' },
    { 'app/node_modules/ui': '../../packages/ui' },
  );
  const path = 'app/node_modules/ui';
  const real = 'packages/ui/index.js';
  expect((await w.call('list_directory', { path })).entries).toMatchObject([{ path: real }]);
  expect(pathsOf(await w.call('find_files', { path, pattern: '*.js' }))).toEqual([real]);
  expect(pathsOf(await w.call('search_text', { path, query: 'hit' }))).toEqual([real]);
  expect((await w.call('stat_file', { path: `${path}/index.js` })).path).toBe(real);
  expect(await w.code('stat_file', { path: `${path}/gone` })).toBe('PATH_NOT_FOUND');
});

test('chains, absolute targets and `..` after a link lead where the kernel would', async () => {
  const links = { deep: 'a/b', up: 'deep/../f', chain: './up', 'a/top': '..' };
  const w = await withLinks({ 'a/b/x': '', 'a/f': 'inner', f: 'outer' }, links);
  symlinkSync(w.at('chain'), w.at('absolute'));
  for (const path of ['up', 'chain', 'absolute', 'a/top/f', 'a/top/a/top/chain']) {
    expect((await w.call('read_text_file', { path })).content).toBe(w.text(path));
  }
});

test('a link that may not be followed says why, and never where it leads', async () => {
  const files = ['w/.private/a', 'w/private.pem', 'w/private/a', 'w/open', 'w-private/a'];
  const top = scratch(Object.fromEntries(files.map((path) => [path, 'private'])));
  const w = await serveWorkdir({}, { root: join(top, 'w'), reservedPaths: ['private'] });
  const reasons = [
    ['../w-private/a', 'leaves the workdir'],
    [join(top, 'w-private/a'), 'leaves the workdir'],
    [`${w.root}/../w-private/a`, 'leaves the workdir'],
    ['.private/a', 'hidden'],
    ['.private/../open', 'hidden'],
    ['private.pem', 'deny list'],
    ['private-and-missing.pem', 'deny list'],
    ['private/a', 'reserved'],
    ['private-and-missing', 'leads to nothing'],
    ['open/private', 'leads to nothing'],
    ['link', 'too many'],
  ];
  for (const [target, reason] of reasons) {
    symlinkSync(target, w.at('link'));
    const { code, text } = await w.fail('read_text_file', { path: 'link' });
    const stat = await w.call('stat_file', { path: 'link' });
    expect([target, code]).toEqual([target, 'SYMLINK_NOT_ALLOWED']);
    expect(text).toContain(stat.not_followed);
    expect(stat.not_followed).toContain(reason);
    expect(text + JSON.stringify(stat)).not.toMatch(/private|real_path/);
    rmSync(w.at('link'));
  }
});

test('the filters apply to the real path of what is beneath a linked directory', async () => {
  const filters = { extra_deny_globs: ['config/*.yml'] };
  const w = await withLinks(
    { 'config/db.yml': 'x', 'config/ok': 'x' },
    { c: 'config' },
    { filters },
  );
  for (const path of ['c/db.yml', 'c/missing.yml']) {
    expect(await w.code('read_text_file', { path })).toBe('DENIED_PATH');
    expect(await w.code('copy_file', { path, destination: 'out' })).toBe('DENIED_PATH');
  }
  expect(await w.code('read_text_file', { path: 'c/db.yml ' })).toMatch(/DENIED|NOT_FOUND/);
  expect((await w.call('list_directory', { path: 'c' })).entries).toMatchObject([{ name: 'ok' }]);
});

test('no change goes through a link', async () => {
  const w = await withLinks({ 'd/a': 'x', b: 'x' }, { dir: 'd', file: 'd/a' });
  const expected_revision = await w.revisionOf('d/a');
  const onFiles = ['file', 'dir/a'].flatMap((path): [string, object][] => [
    ['edit_text_file', { path, expected_revision, edits: [{ old_text: 'x', new_text: 'y' }] }],
    ['upload_binary_file', { path, expected_revision, overwrite: true, data_base64: '' }],
    ['delete_file', { path, expected_revision }],
    ['move_path', { path, destination: 'moved' }],
  ]);
  const calls: [string, object][] = [
    ...onFiles,
    ['create_text_file', { path: 'dir/new/a', content: '', parents: true }],
    ['create_directory', { path: 'dir/new' }],
    ['copy_file', { path: 'b', destination: 'dir/new' }],
    ['move_path', { path: 'b', destination: 'dir/new' }],
  ];
  for (const [tool, args] of calls) {
    expect([tool, await w.code(tool, { ...args })]).toEqual([tool, 'SYMLINK_NOT_ALLOWED']);
  }
  expect([w.names(), w.names('d'), w.text('d/a')]).toEqual([['b', 'd', 'dir', 'file'], ['a'], 'x']);
});
