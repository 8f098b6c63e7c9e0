import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toByteString } from '../../../files/ignore/bytes.js';
import { Patterns } from '../../../files/ignore/patterns.js';
import { IgnoreRules } from '../../../files/ignore/rules.js';
import { scratch, writeFiles } from '../../support/scratch.js';
import { gitUser } from './git.js';

const FOLDERS = ['', 'a/', 'a/a/', 'a/b/', 'a/b/a/', 'b/', 'b/é/', 'B c/'];
const NAMES = ['x', 'ab', 'x.log', 'X.LOG', 'é.c', '#x', '!x', 'x ', '[x]', '*', '-', '1'];
const PATHS = FOLDERS.flatMap((folder) => NAMES.map((name) => folder + name));
const TREE = Object.fromEntries(PATHS.map((path) => [path, '']));

const PATTERN_NAMES = String.raw`a b a b x * * ** ** ? ?? é ?.c ??.c *.log X.* a* *b *x* *.*o* B\ c
  \#x #x \!x x\  [x] \[x] [!a] [^a-b] [a-x]* []x] [x-] [z-a] [[:digit:]] [[:upper:]]* [[:no:]] [x \* \ ***`;
const name = fc.constantFrom(...PATTERN_NAMES.split(/(?<!\\)\s+/), 'x\\');
const line = fc
  .tuple(
    fc.constantFrom('', '', '', '!', '!', '/', '!/', ' '),
    fc.oneof(
      name,
      name,
      fc.array(name, { minLength: 2, maxLength: 4 }).map((all) => all.join('/')),
    ),
    fc.constantFrom('', '', '', '/', '  ', '/ ', '\t'),
  )
  .map((parts) => parts.join(''));
const ignoreFile = fc
  .tuple(
    fc.constantFrom('', '\uFEFF'),
    fc.array(line, { maxLength: 5 }),
    fc.constantFrom('\n', '\r\n', '\n\n'),
    fc.constantFrom('', '\n', '\r'),
  )
  .map(([mark, lines, ending, last]) => mark + lines.join(ending) + last);

test('any ignore files and any index leave what git leaves', () => {
  const { git, kept, keptByGit, home } = gitUser();
  const root = scratch(TREE);
  git(root, 'init');
  const files = ['.gitignore', 'a/.gitignore', 'a/b/.gitignore', '.git/info/exclude'];
  const property = fc.property(
    fc.array(ignoreFile, { minLength: 5, maxLength: 5 }),
    fc.subarray(PATHS, { maxLength: 4 }),
    fc.constantFrom('', '', 'a', 'a/b'),
    ([global = '', ...texts], tracked, start) => {
      writeFiles(home, { '.config/git/ignore': global });
      writeFiles(root, Object.fromEntries(files.map((file, at) => [file, texts[at]!])));
      rmSync(join(root, '.git/index'), { force: true });
      if (tracked.length > 0) git(root, 'update-index', '--add', '--', ...tracked);
      expect(kept(join(root, start))).toEqual(keptByGit(join(root, start)));
    },
  );
  fc.assert(property, { seed: 7, numRuns: 120 });
});

test.each([
  ['version 3', [], ['update-index', '--skip-worktree', 'out/1']],
  ['version 4', [], ['update-index', '--index-version=4']],
  ['two parts', [], ['update-index', '--split-index']],
  ['SHA-256', ['--object-format=sha256'], ['status']],
])('a tracked file is not ignored, with an index of %s', (_, initOptions, command) => {
  const { git, kept, keptByGit } = gitUser();
  const tracked = Array.from({ length: 200 }, (_, n) => [`out/${n}`, '']);
  const long = `out/${'long/'.repeat(40)}x`;
  const root = scratch({ ...Object.fromEntries(tracked), [long]: '', '.gitignore': 'out' });
  git(root, 'init', ...initOptions);
  git(root, 'config', 'splitIndex.maxPercentChange', '100');
  git(root, 'add', '--force', '.');
  git(root, ...command);
  writeFiles(root, { 'out/new': '', 'out/added': '', 'out/3': 'changed' });
  git(root, 'add', '--force', 'out/added', 'out/3');
  git(root, 'rm', '--cached', 'out/99', 'out/2');
  expect(kept(root)).toEqual(keptByGit(root));
  expect(kept(root)).toHaveLength(201);
});

test('a damaged index tracks nothing', () => {
  const { git, kept } = gitUser();
  const root = scratch({ '.gitignore': '*.log', 'a.log': '' });
  git(root, 'init');
  git(root, 'add', '--force', '.');
  truncateSync(join(root, '.git/index'), 30);
  expect(kept(root)).toEqual(['.gitignore']);
});

test('a repository inside an ignored folder has its own rules, and a stray .git has none', () => {
  const { git, kept, keptByGit, env } = gitUser();
  const root = scratch({
    '.gitignore': '/api/\n*.txt',
    'api/.gitignore': '*.log',
    'api/a.txt': '',
    'api/a.log': '',
    'stray/.git/nothing': '',
    'stray/a.txt': '',
  });
  git(root, 'init');
  git(root, 'init', 'api');
  expect(kept(root)).toEqual(keptByGit(root));
  expect(kept(join(root, 'api'))).toEqual(['.gitignore', 'a.txt']);
  expect(IgnoreRules.at(root, { env }).enter('api')).toMatchObject({
    isRepositoryRoot: true,
    isExcluded: false,
  });
});

test('a linked worktree and a submodule use their own index and the right excludes', () => {
  const { git, kept, keptByGit } = gitUser();
  const root = scratch({ 'main/kept.log': '' });
  const main = join(root, 'main');
  git(main, 'init');
  git(main, 'add', '.');
  git(main, 'commit', '-m', 'First');
  git(main, 'worktree', 'add', '../linked');
  git(main, '-c', 'protocol.file.allow=always', 'submodule', 'add', main, 'sub');
  writeFiles(main, { '.git/info/exclude': '*.log', '.git/modules/sub/info/exclude': '*.tmp' });
  for (const [folder, expected] of [
    ['linked', ['a.tmp', 'kept.log']],
    ['main/sub', ['a.log', 'kept.log']],
  ] as const) {
    writeFiles(join(root, folder), { 'a.log': '', 'a.tmp': '' });
    expect(kept(join(root, folder))).toEqual(expected);
    expect(keptByGit(join(root, folder))).toEqual(expected);
  }
});

test.each([
  ['\uFEFF[Core]\r\n\tExcludesFile = "~/my list" ; note\r\n', ['A.LOG']],
  ['[core] excludesfile = ~/my\\\n list\n\tignoreCase\n', []],
  ['[include]\npath = more', ['A.LOG']],
  ['[includeIf "gitdir:work/"]\npath = ~/more', ['A.LOG']],
  ['[includeIf "onbranch:ma*"]\npath = more', ['A.LOG']],
  ['[includeIf "gitdir:other/"]\npath = more', ['A.LOG', 'a.log']],
  [
    '[core "other"]\nexcludesfile = ~/my list\n# [core] excludesfile = ~/my list',
    ['A.LOG', 'a.log'],
  ],
])('the config %j', (config, expected) => {
  const { git, kept, keptByGit } = gitUser({
    '.gitconfig': config,
    more: '[core]\nexcludesFile = ~/my list',
    'my list': '*.log',
  });
  const root = join(scratch({ 'work/a.log': '', 'work/A.LOG': '' }), 'work');
  git(root, 'init', '--initial-branch=main');
  expect(kept(root)).toEqual(expected);
  expect(keptByGit(root)).toEqual(expected);
});

test("no program from a repository's config runs", () => {
  const { git, kept } = gitUser();
  const root = scratch({ '.gitignore': '*.log', 'a.log': '' });
  git(root, 'init');
  git(root, 'add', '--force', '.');
  git(root, 'config', 'core.fsmonitor', 'touch ran; false');
  expect(kept(root)).toEqual(['.gitignore', 'a.log']);
  expect(existsSync(join(root, 'ran'))).toBe(false);
  git(root, 'status');
  expect(existsSync(join(root, 'ran'))).toBe(true);
});

test('a .gitignore that is a link or a FIFO is passed over', () => {
  const { git, kept } = gitUser();
  const root = scratch({ list: '*', 'sub/a': '' });
  git(root, 'init');
  symlinkSync('list', join(root, '.gitignore'));
  execFileSync('mkfifo', [join(root, 'sub/.gitignore')]);
  expect(kept(root)).toEqual(['.gitignore', 'list', 'sub/.gitignore', 'sub/a']);
});

test('outside a repository, .gitignore counts only on request, from the starting folder down', () => {
  const { kept } = gitUser();
  const files = { '.gitignore': 'b', 'in/.gitignore': 'a', 'in/a': '', 'in/b': '' };
  const root = join(scratch(files), 'in');
  expect(kept(root)).toEqual(['.gitignore', 'a', 'b']);
  expect(kept(root, { evenWithoutRepository: true })).toEqual(['.gitignore', 'b']);
});

test('patterns match by bytes, and with any number of stars', () => {
  const patterns = new Patterns(['caf\xe9', `${'*a'.repeat(100)}*b*`, `${'**/a/'.repeat(100)}b*`]);
  expect(patterns.verdictOn('', toByteString('caf\uFFFDxE9'), false)).toBe(true);
  expect(patterns.verdictOn('', `b${'a'.repeat(254)}`, false)).toBeUndefined();
  expect(patterns.verdictOn('a/'.repeat(300), 'c', false)).toBeUndefined();
});
