// Each line here runs as an agent's would: under bubblewrap, at the workdir's own path.
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WORTH_LENDING } from '../../copies/fill/lend.js';
import { Sandboxes } from '../../sandbox/sandboxes.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { commitAll, describeTree, openCopies, refusal, SANDBOX_ON, shell } from './fixture.js';

const { bubblewrap } = Sandboxes.prototype;

/** More files than a copy takes of a folder that it could overlay. */
const manyIn = (folder: string) =>
  Object.fromEntries(Array.from({ length: 1001 }, (_, n) => [`${folder}/many/${n}`, '']));

const KINDS = {
  'with overlays': { sandbox: SANDBOX_ON, hasOverlays: true },
  'with no overlays': { sandbox: SANDBOX_ON, hasOverlays: false },
  'with the sandbox off': { sandbox: { ...SANDBOX_ON, isOn: false }, hasOverlays: true },
};

function open(kind: keyof typeof KINDS, files, root = scratch(), app = {}) {
  const { sandbox, hasOverlays } = KINDS[kind];
  // So that `manyIn` is enough for data too.
  const { data, cache } = WORTH_LENDING;
  WORTH_LENDING.data = cache;
  onTestFinished(() => void (WORTH_LENDING.data = data));
  vi.spyOn(Sandboxes.prototype, 'bubblewrap').mockImplementation(async function (this: Sandboxes) {
    const found = await bubblewrap.call(this);
    return { ...found, hasOverlays: found.hasOverlays && hasOverlays };
  });
  return openCopies(files, { app: { sandbox, ...app } }, root);
}

describe.for(Object.keys(KINDS) as (keyof typeof KINDS)[])('a copy %s', (kind) => {
  test("passes a Node project's tests with no set-up, fails them once broken, and keeps its writes", async () => {
    const { app, inside, apply } = open(kind, {
      ...manyIn('node_modules'),
      '.gitignore': 'node_modules/\n',
      'package.json': '{"scripts": {"test": "check"}}',
      'sum.js': 'module.exports = (a, b) => a + b;\n',
      'node_modules/check/cli.js': `#!/usr/bin/env node
        require('fs').writeFileSync(__dirname + '/cache', '');
        require('assert').equal(require('app/sum.js')(2, 2), 4);`,
    });
    shell(
      app,
      `chmod +x node_modules/check/cli.js; mkdir node_modules/.bin
      ln -s ../check/cli.js node_modules/.bin/check; ln -s ${app} node_modules/app`,
    );
    commitAll(app);
    const before = describeTree(app);

    const untouched = await inside('npm test --offline --no-update-notifier');
    expect(untouched, untouched.output).toMatchObject({
      code: 0,
      view: { nothing_to_apply: true },
    });
    const broken = await inside(
      'sed -i s/+/-/ sum.js; rm -r node_modules/many; node_modules/.bin/check',
    );
    expect([broken.code, broken.output]).toEqual([1, expect.stringContaining('0 == 4')]);
    expect(describeTree(app)).toBe(before);
    expect((await apply(broken.id)).files).toEqual([{ path: 'sum.js', change: 'modified' }]);
  });

  test("runs its own code through a Python project's editable install", async () => {
    const { app, inside } = open(kind, {
      ...manyIn('.venv'),
      '.gitignore': '.venv/\n__pycache__/\n',
      'src/calc.py': 'def add(a, b): return a + b\n',
    });
    // An editable install is this one file, with the project's full path.
    shell(
      app,
      `/usr/bin/python3 -m venv --without-pip .venv
      for site in .venv/lib/*/site-packages; do echo ${app}/src > $site/__editable__.calc.pth; done`,
    );
    commitAll(app);
    const check = `. .venv/bin/activate; python -c 'import calc; assert calc.add(2, 2) == 4'`;
    shell(app, check);

    expect(await inside(check)).toMatchObject({ code: 0, output: '' });
    expect((await inside(`sed -i 's/+/- 0 -/' src/calc.py; ${check}`)).output).toContain(
      'AssertionError',
    );
  });

  test('has the notes above its repository, ignored notes, and hooks in an ignored folder', async () => {
    const { app, inside } = open(kind, {
      'CLAUDE.md': 'above\n',
      'repo/.gitignore': 'CLAUDE.local.md\n',
      'repo/CLAUDE.local.md': 'ignored\n',
      'repo/.husky/_/.gitignore': '*',
      'repo/.husky/_/pre-commit': '#!/bin/sh\necho hooked\n',
    });
    const repo = join(app, 'repo');
    commitAll(repo);
    shell(repo, 'chmod +x .husky/_/pre-commit; git config core.hooksPath .husky/_');
    const line =
      'pwd; cat ../CLAUDE.md CLAUDE.local.md; git commit -q --allow-empty -m Next; git log --format=%s; touch ../stray 2>&- || echo refused';
    expect((await inside(line, { path: 'repo' })).output).toBe(
      `${repo}\nabove\nignored\nhooked\nNext\nFirst\nrefused\n`,
    );
    expect(shell(repo, 'git log --format=%s')).toBe('First\n');
  });

  test('brings what the task wrote and deleted in a large ignored folder', async () => {
    const files = { '.gitignore': 'data/\n', 'data/a': 'a\n', 'data/b': 'b', 'data/sub/old': '' };
    const { app, inside, apply, discard, rested } = open(kind, { ...manyIn('data'), ...files });
    commitAll(app);
    const { id, output } = await inside(
      'echo more >> data/a; rm -r data/b data/sub; mkdir data/sub; echo n > data/sub/new',
    );
    const listing = () =>
      shell(app, 'cat data/a; find data -name many -prune -o -type f -print | sort');
    expect([output, listing()]).toEqual(['', 'a\ndata/a\ndata/b\ndata/sub/old\n']);

    await discard(id);
    await rested();
    expect((await inside('ls data', { in_copy_of: id })).output).toBe('a\nmany\nsub\n');
    await expect(apply(id)).rejects.toMatchObject(
      refusal('APPLY_CONFLICT', 'in "data/b", "data/sub/old".'),
    );
    await apply(id, { resolutions: [{ path: 'data', use: 'task' }] });
    expect(listing()).toBe('a\nmore\ndata/a\ndata/sub/new\n');
  });
});

test('a build can begin by removing a folder of thousands of outputs', async () => {
  const outputs = { ...manyIn('dist/cjs'), ...manyIn('dist/esm') };
  const { inside } = openCopies({ ...outputs, '.gitignore': 'dist/\n' });
  expect(await inside('rm -rf dist && mkdir dist')).toMatchObject({ code: 0, output: '' });
});

const hasReftable = () => /--ref-format/.test(shell('/', 'git init -h 2>&1 || :'));

test.for([
  ['a repository', ''],
  ['a linked work tree', 'mv app main; git -C main worktree add -q ../app -b side'],
  [
    'a linked work tree with reftable',
    'mv app main; git -C main refs migrate --ref-format=reftable; git -C main worktree add -q ../app -b side',
  ],
  [
    'a repository with a submodule',
    'git clone -q app lib; cd app; git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm Lib',
  ],
])(
  "git in the copy of %s acts the same, and nothing reaches the user's",
  async ([name, arrange], { skip }) => {
    skip(name!.includes('reftable') && !hasReftable());
    const root = scratch({ 'user/app/a.txt': 'a\n' });
    const [user, app] = [join(root, 'user'), join(root, 'user/app')];
    commitAll(app);
    shell(user, arrange!);
    const { inside } = open('with overlays', {}, root, { root: app });
    const look =
      'git status --short --branch; git log --format=%s; git submodule foreach git log --format=%s';
    const seen = shell(app, look);
    const before = describeTree(user);

    const { output } =
      await inside(`${look}; echo b >> a.txt; git stash -q; git stash pop -q; git commit -qam Second
    git tag v1; git checkout -qb other; git gc -q --prune=now; git fsck --no-dangling`);
    expect(output).toBe(seen);
    expect(describeTree(user)).toBe(before);
  },
);

test('with the sandbox off, git in the copy of part of a repository leaves the real one alone', async () => {
  const root = scratch({ 'mono/other/x': 'x', 'mono/pkg/a': 'a' });
  const mono = join(root, 'mono');
  commitAll(mono);
  const before = describeTree(mono);
  const { inside, apply } = open('with the sandbox off', {}, root, { root: join(mono, 'pkg') });
  expect((await inside('git status -s')).view).toMatchObject({ nothing_to_apply: true });
  const { id, view } = await inside('git commit -q --allow-empty -m Empty');
  expect([view.nothing_to_apply, (await apply(id)).complete]).toEqual([undefined, false]);
  expect((await inside('echo b >> a; git commit -qam Second; git log --format=%s')).output).toBe(
    'Second\nFirst\n',
  );
  expect(describeTree(mono)).toBe(before);
});

test('with no repository, a lent file that the user wrote meanwhile is not deleted unasked', async () => {
  const files = { '.gitignore': 'data/\n', 'data/sub/old': 'old', 'data/sub/edited': 'old' };
  const { app, inside, apply } = open('with overlays', { ...manyIn('data'), ...files });
  const { id } = await inside('rm -r data/sub');
  writeFiles(app, { 'data/sub/edited': 'mine' });
  await expect(apply(id)).rejects.toMatchObject(refusal('APPLY_CONFLICT', 'in "data/sub/edited".'));
  await apply(id, { resolutions: [{ path: 'data', use: 'workdir' }] });
  expect(shell(app, 'ls data/sub')).toBe('edited\n');
});

test.for([
  ['echo more >> data/sub/a', 'rm -r data', 'data/sub/a'],
  ['echo more >> data/sub/a', 'rm data/sub/a', 'data/sub/a'],
  ['sed -i s/old/new/ data/sub/a', 'rm -r data/sub', 'data/sub/a'],
  ['sed -i s/old/new/ data/top; rm data/many/1', 'rm -r data', 'data/top'],
])('in a lent folder, `%s` conflicts with `%s` by the user', async ([task, user, path]) => {
  const files = { '.gitignore': 'data/\n', 'data/sub/a': 'old\n', 'data/top': 'old\n' };
  const { app, inside, apply, undo, read } = open('with overlays', { ...manyIn('data'), ...files });
  const { id } = await inside(`${task}; cat ${path} > expected`);
  shell(app, user!);
  const before = describeTree(app);
  await expect(apply(id)).rejects.toMatchObject(
    refusal('APPLY_CONFLICT', `in "${path}".\n"${path}": the workdir deleted it`),
  );
  await apply(id, { resolutions: [{ path, use: 'task' }] });
  expect(read(path!)).toBe(read('expected'));
  await undo(id);
  await apply(id, { resolutions: [{ path, use: 'workdir' }] });
  shell(app, 'rm expected');
  expect(describeTree(app)).toBe(before);
});

test('what a task adds or renames in a lent folder arrives, also after an undo', async () => {
  const files = { ...manyIn('data'), '.gitignore': 'data/\n', 'data/a': 'a' };
  const { app, inside, apply, undo } = open('with overlays', files);
  const { id } = await inside('cd data; mv a b; mkdir new; touch c new/d');
  writeFiles(app, { 'data/mine': '' });
  await apply(id);
  await undo(id);
  await apply(id);
  expect(shell(app, 'cd data; echo * new/*')).toBe('b c many mine new new/d\n');
});

test('a change to a lent file can be applied again after an undo', async () => {
  const { inside, apply, undo, read } = open('with overlays', {
    ...manyIn('data'),
    '.gitignore': 'data/\n',
  });
  const { id } = await inside('echo more >> data/many/1');
  await apply(id);
  await undo(id);
  await apply(id);
  expect(read('data/many/1')).toBe('more\n');
});

test.for(['with overlays', 'with no overlays'] as const)(
  'lent data moves with its parent, in the copy and on apply, %s',
  async (kind) => {
    const { app, inside, apply, undo, discard, rested, settings } = open(kind, {
      ...manyIn('pkg/data'),
      '.gitignore': 'data/\n*.bin\n',
      'pkg/data/sub/kept': 'kept\n',
      'pkg/model.bin': Buffer.alloc(2 ** 21),
    });
    Object.assign(settings, { maxCopiesBytes: 2 ** 23 - 1 });
    const before = describeTree(app);
    const line = 'rm -r pkg/data/many; echo more >> pkg/data/sub/kept; mv pkg new';
    const { id } = await inside(line);
    await discard(id);
    await rested();
    const look = 'find . -type f | sort | xargs wc -c';
    const seen = (await inside(look, { in_copy_of: id })).output;
    expect(seen).toMatch(/ 10 .\/new\/data\/sub\/kept\n *2097152 .\/new\/model.bin\n/);

    expect(await apply(id)).toMatchObject({ complete: true });
    expect([shell(app, look), shell(app, 'ls')]).toEqual([seen, 'new\n']);
    expect((await inside(look, { in_copy_of: id })).output).toBe(seen);
    await undo(id);
    expect(describeTree(app)).toBe(before);
  },
);

test('a new folder at the old path of lent data is not taken for it', async () => {
  const files = { ...manyIn('pkg/data'), '.gitignore': 'data/\n' };
  const { app, inside, apply } = open('with overlays', files);
  const { id } = await inside('mv pkg new; mkdir -p pkg/data; touch pkg/data/fresh');
  const look = 'echo */data/*';
  for (let round = 0; round < 2; round++) {
    await apply(id);
    const { output } = await inside(look, { in_copy_of: id });
    expect([shell(app, look), output]).toEqual(Array(2).fill('new/data/many pkg/data/fresh\n'));
  }
});

test('a move shows no lent file that the deny list names by its old path', async () => {
  const files = { ...manyIn('pkg/data'), '.gitignore': 'data/\n', 'pkg/data/secret': 'made-up' };
  const filters = {
    allow_hidden: false,
    default_deny: true,
    extra_deny_globs: ['pkg/data/secret'],
  };
  const { work, inside, apply } = open('with overlays', files, scratch(), { filters });
  const { id } = await work('mv pkg new');
  const look = 'grep -rs made-up . || :';
  expect((await inside(look, { in_copy_of: id })).output).toBe('');
  await apply(id);
  expect((await inside(look)).output).toBe('');
});

test('what git does in a lent repository stays in the copy', async () => {
  const files = { ...manyIn('data'), '.gitignore': 'data/\n', 'data/dep/a': 'a\n' };
  const { app, inside, apply, read } = open('with overlays', files);
  commitAll(join(app, 'data/dep'));
  const before = describeTree(join(app, 'data/dep/.git'));
  const { id, output } = await inside('cd data/dep; echo b >> a; git commit -qam Second');
  expect([output, (await apply(id)).not_covered]).toEqual([
    '',
    [expect.stringContaining('stay in the copy')],
  ]);
  expect([read('data/dep/a'), describeTree(join(app, 'data/dep/.git'))]).toEqual([
    'a\nb\n',
    before,
  ]);
});

test('no part of a lent repository that the user deleted comes back', async () => {
  const files = { ...manyIn('data'), '.gitignore': 'data/\n', 'data/dep/a': 'a\n' };
  const { app, inside, apply, has } = open('with overlays', files);
  commitAll(join(app, 'data/dep'));
  const { id } = await inside('git -C data/dep commit -q --allow-empty -m Second');
  shell(app, 'rm -rf data/dep');
  await apply(id);
  expect(has('data/dep')).toBe(false);
});

test('a copy that is brought back borrows a cache that has grown, and counts its own size', async () => {
  const files = { '.gitignore': 'node_modules/\n', 'node_modules/x': '', a: 'a'.repeat(2 ** 20) };
  const { app, inside, discard, rested, settings } = open('with overlays', files);
  const { id, cwd } = await inside('true');
  await discard(id);
  await rested();
  writeFiles(app, manyIn('node_modules'));

  Object.assign(settings, { maxCopiesBytes: 2 ** 19 });
  await expect(inside('true', { in_copy_of: id })).rejects.toThrow('COPY_LIMIT_REACHED');
  Object.assign(settings, { maxCopiesBytes: 2 ** 21 });
  expect((await inside('ls node_modules', { in_copy_of: id })).output).toBe('many\nx\n');
  expect(shell(cwd, 'ls node_modules')).toBe('');
});

test('a state folder behind a link still lends history and data, and a discard keeps the work', async () => {
  const real = scratch();
  const root = join(scratch(), 'link');
  shell(real, `ln -s ${real} ${root}`);
  const files = { ...manyIn('data'), '.gitignore': 'data/\n' };
  const { app, inside, discard, rested } = open('with overlays', files, root, {
    root: join(real, 'app'),
  });
  commitAll(app);
  const { id, output } = await inside('git log --format=%s; rm data/many/1');
  await discard(id);
  await rested();
  const back = await inside('ls data/many | wc -l', { in_copy_of: id });
  expect([output, back.output]).toEqual(['First\n', '1000\n']);
});

test('denied files stay hidden in a copy, and in what it is lent', async () => {
  const files = { '.gitignore': 'data/\n.env\n', '.env': 'made-up', 'data/x.pem': 'made-up' };
  const { app, inside, apply } = open('with overlays', { ...manyIn('data'), ...files });
  commitAll(app);
  const { id, output } = await inside('cat .env data/x.pem 2>&- || :');
  expect([output, (await apply(id)).hidden_files]).toEqual(['', undefined]);
});

test('a link that a task puts in place of a lent folder leads no later mount anywhere', async () => {
  const root = scratch({ 'elsewhere/data/kept': '' });
  const { app, work, inside } = open(
    'with overlays',
    { ...manyIn('pkg/data'), '.gitignore': 'data/\n' },
    root,
  );
  commitAll(app);
  const { id } = await work(`mv pkg old; ln -s ${root}/elsewhere pkg`);
  const { output } = await inside('ls pkg/data 2>&- || echo absent', { in_copy_of: id });
  expect(output).toBe('absent\n');
});

test("a .git that points at another project's repository lends the copy nothing", async () => {
  const root = scratch({ 'other/secret': 'made-up' });
  commitAll(join(root, 'other'));
  const { inside } = open('with overlays', { 'sub/.git': `gitdir: ${root}/other/.git\n` }, root);
  expect((await inside('ls -A sub')).output).toBe('');
});

test('what can be neither overlaid nor copied is lent read-only, and the view says so', async () => {
  const { app, inside, settings } = open('with no overlays', { '.gitignore': 'data/\n*.bin\n' });
  Object.assign(settings, { maxCopiesBytes: 2 ** 22 });
  writeFiles(app, { 'data/large': Buffer.alloc(2 ** 21), 'model.bin': Buffer.alloc(2 ** 21) });
  const { output, view } = await inside(
    'cat data/large model.bin | wc -c; touch data/new 2>&- || echo refused',
  );
  expect([output, view.copy_lacks]).toEqual([
    `${2 ** 22}\nrefused\n`,
    expect.stringContaining('"data", "model.bin"'),
  ]);
});
