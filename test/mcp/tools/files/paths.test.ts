import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch } from '../../../support/scratch.js';
import { pathsOf, serveWorkdir, workdirAt } from '../../../support/served-workdir.js';

const edits = [{ old_text: 'x', new_text: 'y' }];
const READERS = {
  list_directory: {},
  find_files: { pattern: '*' },
  search_text: { query: '' },
  read_text_file: {},
  stat_file: {},
  download_binary_file: {},
};
const WRITERS = {
  create_text_file: { content: '', parents: true },
  create_directory: { parents: true },
  upload_binary_file: { data_base64: '' },
  edit_text_file: { expected_revision: '', edits },
  delete_file: { expected_revision: '' },
  delete_directory: { expected_revision: '' },
  move_path: { destination: 'moved' },
};
const TOOLS = { ...READERS, ...WRITERS, copy_file: { destination: 'copied' } };

test('the checks on a workdir and a path refuse in their order', async () => {
  const root = scratch();
  const workdirs = [
    workdirAt(root),
    workdirAt(root, { alias: 'ro', readOnly: true, binaryTransfer: false }),
    workdirAt(root, { alias: 'text', binaryTransfer: false }),
  ];
  const w = await serveWorkdir({}, { server: { workdirs } });
  const upload = (workdir: string, path: string) => w.code('upload_binary_file', { workdir, path });

  expect(await upload('W', '/')).toBe('WORKDIR_NOT_FOUND');
  expect(await upload('ro', '/')).toBe('WORKDIR_READ_ONLY');
  expect(await upload('text', '/')).toBe('BINARY_TRANSFER_DISABLED');
  const download = { workdir: 'ro', path: '/' };
  expect(await w.code('download_binary_file', download)).toBe('BINARY_TRANSFER_DISABLED');
  for (const [tool, args] of Object.entries({ ...WRITERS, copy_file: TOOLS.copy_file })) {
    expect(await w.code(tool, { ...args, workdir: 'ro', path: '/' })).toBe('WORKDIR_READ_ONLY');
  }
  for (const [tool, args] of Object.entries(WRITERS)) {
    expect(await w.code(tool, { ...args, path: 'a/..' })).toBe('ROOT_MUTATION_NOT_ALLOWED');
  }
});

test.each(Object.entries(TOOLS))(
  '%s refuses every path that is out of bounds',
  async (tool, args) => {
    const options = { filters: { extra_deny_globs: ['secrets'] }, reservedPaths: ['state'] };
    const w = await serveWorkdir({ 'd/a': 'x', 'secrets/a': 'x' }, options);
    symlinkSync('secrets', w.at('link'));
    const codes = {
      '/d/a': 'PATH_OUTSIDE_WORKDIR',
      '~/a': 'PATH_OUTSIDE_WORKDIR',
      'd/../../a': 'PATH_OUTSIDE_WORKDIR',
      'd/a\0': 'ACCESS_DENIED',
      'd/\uD800': 'ACCESS_DENIED',
      '.ssh/.serverfs-tmp-1': 'RESERVED_PATH',
      'state/db': 'RESERVED_PATH',
      '.ssh/id_rsa': 'HIDDEN_PATH_NOT_ALLOWED',
      'd/ID_RSA': 'DENIED_PATH',
      'd/../secrets//a': 'DENIED_PATH',
      'link/a': 'SYMLINK_NOT_ALLOWED',
      ['d/'.repeat(2049)]: 'INVALID_REQUEST',
    };
    for (const [path, code] of Object.entries(codes)) {
      const refusal = await w.fail(tool, { ...args, path });
      expect([path, refusal.code]).toEqual([path, code]);
      expect(refusal.text).not.toMatch(/\/proc\/|serverfs-\w{6}\b/);
    }
  },
);

test('the wrong kind of object is refused at once, by kind', async () => {
  const w = await serveWorkdir({ file: 'x', 'dir/a': '' });
  symlinkSync('..', w.at('link'));
  execaSync('mkfifo', [w.at('fifo')]);
  const codes = async (tool: keyof typeof TOOLS, ...paths: string[]) =>
    Promise.all(paths.map((path) => w.code(tool, { ...TOOLS[tool], path })));

  const notFiles = ['NOT_A_FILE', 'SYMLINK_NOT_ALLOWED', 'UNSUPPORTED_FILE_TYPE', 'PATH_NOT_FOUND'];
  for (const tool of [
    'read_text_file',
    'download_binary_file',
    'edit_text_file',
    'delete_file',
    'copy_file',
  ] as const) {
    const underFile = /^(read|download)/.test(tool) ? 'NOT_A_FILE' : 'NOT_A_DIRECTORY';
    expect(await codes(tool, 'dir', 'link', 'fifo', 'gone/a', 'file/a')).toEqual([
      ...notFiles,
      underFile,
    ]);
  }
  const notDirectories = ['NOT_A_DIRECTORY', 'SYMLINK_NOT_ALLOWED', 'NOT_A_DIRECTORY'];
  for (const tool of ['list_directory', 'find_files', 'delete_directory'] as const) {
    expect(await codes(tool, 'file', 'link', 'fifo')).toEqual(notDirectories);
  }
  // Five blocked opens would leave Node's four file threads with none for the read.
  await codes('read_text_file', ...Array(5).fill('fifo'));
  expect((await w.call('read_text_file', { path: 'file' })).content).toBe('x');
});

test('Git may be read where dotfiles are allowed, but never written', async () => {
  const w = await serveWorkdir({ '.git/config': 'x' }, { filters: { allow_hidden: true } });
  expect((await w.call('read_text_file', { path: '.git/config' })).content).toBe('x');
  for (const [tool, args] of Object.entries(WRITERS)) {
    for (const path of ['.git/config', 'sub/.git', 'sub/.GIT/hooks/pre-commit']) {
      expect(await w.code(tool, { ...args, path })).toBe('DENIED_PATH');
    }
  }
  await w.call('create_text_file', { path: '.gitignore', content: '' });
});

test('filtered files show in no listing, find or search, whatever the glob', async () => {
  const paths = ['a.pem', '.hidden/a', 'secrets/a', 'config/db.yml', 'state/db', 'config/ok'];
  const files = {
    ...Object.fromEntries(paths.map((path) => [path, 'hit'])),
    '.ignore': '!.hidden',
  };
  const filters = { extra_deny_globs: ['secrets', 'config/*.yml'] };
  const w = await serveWorkdir(files, { filters, reservedPaths: ['state'] });
  const onlyOk = { matches: [{ path: 'config/ok' }], truncated: false, skipped: 0 };

  expect(await w.call('list_directory')).toMatchObject({ entries: [{ name: 'config' }] });
  for (const glob of [null, '*', '**']) {
    expect(await w.call('search_text', { query: 'hit', glob, limit: 1 })).toMatchObject(onlyOk);
  }
  for (const include_ignored of [true, false]) {
    expect(await w.call('find_files', { pattern: '*', include_ignored })).toMatchObject(onlyOk);
  }
  expect(await w.call('search_text', { query: 'hit', path: 'config' })).toMatchObject(onlyOk);
});

test('no path string reaches outside or past a filter', async () => {
  const secrets = [
    'outside/a',
    'w/.env',
    'w/d/k.pem',
    'w/secrets/a',
    'w/cafe\u0301/a',
    'w/state/a',
  ];
  const top = scratch({
    ...Object.fromEntries(secrets.map((path) => [path, 'SECRET'])),
    'w/d/a': 'open',
  });
  symlinkSync('../outside', join(top, 'w/link'));
  const filters = { extra_deny_globs: ['secrets', 'café'] };
  const w = await serveWorkdir({}, { root: join(top, 'w'), filters, reservedPaths: ['state'] });
  const protectedFiles = () =>
    ['', 'outside', 'w/secrets', 'w/cafe\u0301', 'w/state'].map((path) =>
      readdirSync(join(top, path)),
    );
  const before = protectedFiles();

  const names = [
    '..',
    '.',
    '',
    '~',
    'w',
    'outside',
    'link',
    'd',
    'a',
    '.env',
    'k.pem',
    'secrets',
    'café',
    'state',
  ];
  const disguise = fc.constantFrom('', '', '', ' ', '\u200B', '\\', '\0', '%2F');
  const name = fc
    .tuple(disguise, fc.constantFrom(...names), disguise)
    .map((parts) => parts.join(''));
  const paths = fc
    .array(fc.oneof(name, fc.constantFrom(...names)), { maxLength: 3 })
    .map((parts) => parts.join('/'));
  let served = 0;
  await fc.assert(
    fc.asyncProperty(paths, async (path) => {
      for (const target of [path, `${path}/a`]) {
        const { text, isError } = await w.raw('read_text_file', { path: target });
        expect(text).not.toMatch(/SECRET|INTERNAL_ERROR/);
        if (!isError) served += 1;
      }
      await w.raw('create_directory', { path: `${path}/new` });
    }),
    { seed: 5, numRuns: 400 },
  );
  expect(served).toBeGreaterThan(0);
  expect(protectedFiles()).toEqual(before);
});

test.each([
  ['decomposed accents', 'cafe\u0301', 'café'],
  ['composed accents', 'café', 'cafe\u0301'],
  ["a screenshot's narrow space", '9.41\u202FAM', '9.41 AM'],
  ['a zero-width mark', '\u200Ereport', 'report'],
  ['a trailing space', 'notes ', 'notes'],
])('a name with %s is reached as people type it', async (_, onDisk, typed) => {
  const w = await serveWorkdir({ [`${onDisk}/${onDisk}`]: 'x' });
  const path = `${typed}/${typed}`;

  expect((await w.call('stat_file', { path })).path).toBe(`${onDisk}/${onDisk}`);
  await w.call('edit_text_file', await w.editing(path, 'x', 'y'));
  expect((await w.call('read_text_file', { path })).content).toBe('y');
  expect(await w.code('create_text_file', { path, content: '' })).toBe('PATH_ALREADY_EXISTS');
  await w.call('create_text_file', { path: `${typed}/new`, content: '', parents: true });
  await w.call('move_path', { path, destination: path });
  expect([w.names(), w.names(onDisk)]).toEqual([[onDisk], [typed, 'new'].sort()]);
});

test('the exact name wins, and anything less than one equivalent is only suggested', async () => {
  const files = { 'a b': 'plain', 'a\u00A0b': 'hard', 'README.md': '', 'it’s': '', 'key.pem': '' };
  const w = await serveWorkdir(files);
  const error = async (path: string) => (await w.fail('read_text_file', { path })).text;

  expect((await w.call('read_text_file', { path: 'a\u00A0b' })).content).toBe('hard');
  expect(await error('a\u2009b')).toMatch(/PATH_NOT_FOUND.* Did you mean "a b" or "a\\u00a0b"\?/);
  expect(await error('readme.md')).toContain('Did you mean "README.md"?');
  expect(await error("it's")).toContain('Did you mean "it’s"?');
  expect(await error('key.pem ')).toBe((await error('yek.pem ')).replace('yek', 'key'));
});

test('every name that a listing shows can be opened', async () => {
  const names = ['~$report.docx', '~', ' ', '-rf', 'a\\b', 'a\nb', '*', '%41', 'c:', 'a..', '😀'];
  const w = await serveWorkdir(Object.fromEntries(names.map((name) => [name, name])));
  const { entries } = await w.call('list_directory');

  expect(entries).toHaveLength(names.length);
  for (const { path } of entries)
    expect((await w.call('read_text_file', { path })).content).toBe(path);
  expect(new Set(pathsOf(await w.call('search_text', { query: '' })))).toEqual(new Set(names));
});
