import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch, writeFiles } from '../../support/scratch.js';
import { commitAll, describeTree, openCopies, refusal, shell } from './fixture.js';

const filesIn = (folder: string) =>
  shell(folder, 'find . -name .git -prune -o ! -type d -print | sort').trim().split('\n');

test('the copy is the folder as it is now, with its history, and leaves the workdir free', async () => {
  const { app, begin, isFree } = openCopies({ 'a.txt': 'a\n', 'b.txt': 'b\n', 'gone.txt': 'x\n' });
  commitAll(app);
  shell(app, 'echo staged >> a.txt; git add a.txt; echo more >> b.txt; rm gone.txt');
  shell(app, 'echo new > new.sh; chmod 777 new.sh; chmod 640 b.txt; ln -s a.txt link; mkdir empty');
  const { cwd } = await begin();

  expect(isFree('app')).toBe(true);
  for (const line of [
    'git status --short',
    'git log --oneline',
    'git diff HEAD',
    'stat -c "%n %F %a" *',
  ]) {
    expect(shell(cwd, line), line).toBe(shell(app, line));
  }
});

test.for([
  ['a repository', ''],
  ['a linked work tree', 'mv app main; git -C main worktree add -q ../app -b side'],
  ['a repository whose data lies apart', 'git -C app init -q --separate-git-dir ../data'],
])("nothing that git does in the copy of %s reaches the user's", async ([, arrange]) => {
  const root = scratch({ 'user/app/a.txt': 'a\n' });
  const [user, app] = [join(root, 'user'), join(root, 'user/app')];
  commitAll(app);
  shell(user, arrange!);
  const { work } = openCopies({}, { app: { root: app } }, root);
  const before = describeTree(user);

  await work(`echo b >> a.txt; git stash -q; git stash pop -q; git commit -qam Second; git tag v1
    git checkout -qb other; git config user.name Agent; git gc -q --prune=now; git fsck`);
  expect(describeTree(user)).toBe(before);
});

test('a task gets its whole repository, or else only its own folder', async () => {
  const { app, begin } = openCopies({
    'repo/src/a': '',
    'repo/b': '',
    'notes/2024/c': '',
    'notes/d': '',
    e: '',
  });
  commitAll(join(app, 'repo'));
  const inRepository = await begin({ path: 'repo/src' });
  expect(filesIn(join(inRepository.cwd, '../..'))).toEqual(['./repo/b', './repo/src/a']);
  const inNone = await begin({ path: 'notes/2024' });
  expect(filesIn(join(inNone.cwd, '../..'))).toEqual(['./notes/2024/c']);
});

test('of a repository around the workdir only the workdir is copied, and git sees no deletion', async () => {
  const root = scratch({
    'mono/.gitignore': '*.log\n',
    'mono/other/x': 'x',
    'mono/pkg/a': 'a',
    'mono/pkg/a.log': '',
  });
  commitAll(join(root, 'mono'));
  const { work, apply, read } = openCopies({}, { app: { root: join(root, 'mono/pkg') } }, root);
  const { id, cwd } = await work('echo b >> a');
  expect(filesIn(join(cwd, '..'))).toEqual(['./.gitignore', './pkg/a']);
  expect(shell(cwd, 'git status --short')).toBe(' M a\n');
  await apply(id);
  expect(read('a')).toBe('ab\n');
});

test('git in a copy with no repository does not find one around the state folder', async () => {
  const root = scratch({ 'home/dotfile': '', 'app/a': '' });
  commitAll(join(root, 'home'));
  const { begin } = openCopies({}, { app: { root: join(root, 'app') } }, join(root, 'home'));
  const { cwd, puppet } = await begin();
  const git = puppet.host.spawn({ file: '/usr/bin/git', args: ['status'], cwd, env: {} });
  expect(await git.exited).toMatchObject({ code: 128 });
});

const IGNORING = {
  '.gitignore': '.env\nnode_modules/\ndata/\n*.local.json\n',
  '.env': 'KEY=1\n',
  'node_modules/x/.env': '',
  'data/seed.sql': 'seed',
  'data/huge.bin': 'huge',
  '.claude/settings.local.json': '{}',
};

test.for([
  ['as it is', '.env\ndata/seed.sql\n'],
  ['with a BOM, CRLF and blank lines', '\uFEFF.env\r\n\r\n# seeds\r\ndata/seed.sql\r\n'],
])(
  'ignored files that a .worktreeinclude %s lists are copied, and the view names the others',
  async ([, list]) => {
    const { work } = openCopies({ ...IGNORING, '.worktreeinclude': list! });
    const { cwd, view } = await work('true');
    expect(filesIn(cwd)).toEqual([
      './.claude/settings.local.json',
      './.env',
      './.gitignore',
      './.worktreeinclude',
      './data/seed.sql',
    ]);
    expect(view.copy_lacks).toBe('"node_modules", "data/huge.bin"');
  },
);

test.for([
  ['a folder', { '.worktreeinclude/a': '' }, 'must be a file'],
  ['in UTF-16', { '.worktreeinclude': Buffer.from('\uFEFF.env', 'utf16le') }, 'UTF-16'],
] as const)(
  'a .worktreeinclude that is %s fails the task with that cause',
  async ([, files, cause]) => {
    const { submit, settle } = openCopies(files);
    expect(await settle((await submit()).task_id)).toMatchObject({
      error_code: 'COPY_FAILED',
      error_message: expect.stringContaining(cause),
    });
  },
);

test('the view does not name a folder that was included whole, or that the set-up made', async () => {
  const setUpCommand = ['mkdir', 'node_modules'];
  const files = { ...IGNORING, '.worktreeinclude': '.env\ndata/*' };
  const { work } = openCopies(files, { app: { setUpCommand } });
  expect((await work('true')).view).not.toHaveProperty('copy_lacks');
});

test('a repository in an ignored folder stays out, though the folder is searched', async () => {
  const { app, work } = openCopies({
    '.gitignore': 'data',
    '.worktreeinclude': '.*',
    'data/a': '',
  });
  commitAll(join(app, 'data'));
  const { cwd, view } = await work('true');
  expect([existsSync(join(cwd, 'data')), view.copy_lacks]).toEqual([false, '"data"']);
});

test('a filtered file that the copy lacks is counted, and never named', async () => {
  const { work } = openCopies(IGNORING);
  expect((await work('true')).view.copy_lacks).toBe('"data", "node_modules" and 1 hidden path');
});

test("the set-up command runs once in the copy, and what it makes is not the task's work", async () => {
  const setUpCommand = ['sh', '-c', 'echo ran >> set-up.txt'];
  const { work, apply, has } = openCopies({ a: '' }, { app: { setUpCommand } });
  const first = await work('echo b > b');
  const { id, cwd } = await work('true', { continue_from_task_id: first.id });
  expect(readFileSync(join(cwd, 'set-up.txt'), 'utf8')).toBe('ran\n');
  expect((await apply(id)).files).toEqual([{ path: 'b', change: 'added' }]);
  expect(has('set-up.txt')).toBe(false);
});

test.for([
  [
    ['sh', '-c', 'echo "no lock file in $PWD" >&2; exit 3'],
    'Its output:\nno lock file in <workdir>',
  ],
  [['no-such-program'], 'could not be started (ENOENT)'],
] as const)(
  'a set-up that fails fails the task, and leaves no copy: %j',
  async ([setUpCommand, said]) => {
    const { submit, settle, puppets, onDisk } = openCopies({ a: '' }, { app: { setUpCommand } });
    expect(await settle((await submit()).task_id)).toMatchObject({
      status: 'failed',
      error_code: 'COPY_SETUP_FAILED',
      error_message: expect.stringContaining(said),
      discarded: true,
    });
    expect([puppets, onDisk()]).toEqual([[], []]);
  },
);

test('a continuation runs in the same copy, one at a time, and never anywhere else', async () => {
  const { work, begin, submit } = openCopies({ 'sub/a': '', b: '' });
  const first = await work('true', { path: 'sub' });
  const next = { continue_from_task_id: first.id, path: 'sub', isolated: undefined };
  const second = await begin(next);
  expect(second.cwd).toBe(first.cwd);
  await expect(submit(next)).rejects.toMatchObject(refusal('WORKDIR_BUSY', 'private copy'));
  await second.finish();

  await expect(submit({ ...next, path: '' })).rejects.toMatchObject(
    refusal('WORKDIR_PATH_NOT_FOUND', 'only "sub"'),
  );
  await expect(submit({ ...next, isolated: false })).rejects.toMatchObject(
    refusal('AGENT_SESSION_NOT_RESUMABLE'),
  );
  const plain = await work('true', { isolated: false });
  await expect(submit({ continue_from_task_id: plain.id })).rejects.toMatchObject(
    refusal('AGENT_SESSION_NOT_RESUMABLE'),
  );
});

test("neither the copy's host path nor the workdir's is shown, and the two are told apart", async () => {
  const { app, begin } = openCopies({ a: '' });
  const { cwd, finish } = await begin();
  const { final_response } = await finish(`Copied ${cwd}/a to ${app}/a.`);
  expect(final_response).toBe('Copied <workdir>/a to <original-workdir>/a.');
});

test('at the limit a new copy is refused, and no other is removed to make room', async () => {
  const { app, work, submit, settle, settings, bridge, onDisk } = openCopies({ a: 'a' });
  Object.assign(settings, { maxCopiesBytes: 2 ** 20 });
  const kept = await work('echo b > b');
  writeFiles(app, { large: Buffer.alloc(2 ** 20) });
  expect(await settle((await submit()).task_id)).toMatchObject({
    error_code: 'COPY_LIMIT_REACHED',
    error_message: expect.stringContaining('this one alone takes more'),
  });
  expect(onDisk()).toEqual([kept.id]);

  await work('head -c 2000000 /dev/zero > grown', { continue_from_task_id: kept.id });
  await expect(submit()).rejects.toMatchObject(refusal('COPY_LIMIT_REACHED', 'discard_agent_task'));
  expect((await bridge.call('task.list', {})).copies).toMatchObject({
    count: 1,
    limit_bytes: 2 ** 20,
  });
  expect(existsSync(join(kept.cwd, 'b'))).toBe(true);
});

test('a Bridge that keeps no snapshots refuses to isolate', async () => {
  const { submit } = openCopies({}, { extras: false });
  await expect(submit()).rejects.toMatchObject(refusal('SNAPSHOT_UNAVAILABLE', '--extras'));
});
