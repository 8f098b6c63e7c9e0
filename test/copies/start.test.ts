import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch, writeFiles } from '../support/scratch.js';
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
    'stat -c "%n %F %a" *; stat -c %y a.txt | cut -c-23',
  ]) {
    expect(shell(cwd, line), line).toBe(shell(app, line));
  }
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
  expect(filesIn(join(cwd, '..'))).toEqual(['./.gitignore', './pkg/a', './pkg/a.log']);
  expect(shell(cwd, 'git status --short')).toBe(' M a\n');
  await apply(id);
  expect(read('a')).toBe('ab\n');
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

test('a Bridge without --extras refuses to isolate', async () => {
  const { submit } = openCopies({}, { extras: false });
  await expect(submit()).rejects.toMatchObject(refusal('SNAPSHOT_UNAVAILABLE', '--extras'));
});

test('in_copy_of puts another session in the copy, which even a review has to itself', async () => {
  const { work, begin, submit, apply, read } = openCopies({ a: 'a\n' });
  const first = await work('echo b >> a');
  const inCopy = { in_copy_of: first.id, isolated: undefined };
  const review = await begin({ ...inCopy, profile: 'review' });
  expect([review.cwd, review.puppet.task.resumeSessionId]).toEqual([first.cwd, undefined]);
  await expect(submit(inCopy)).rejects.toMatchObject(refusal('WORKDIR_BUSY'));
  expect(await review.finish()).toMatchObject({ isolated: true, in_copy_of: first.id });

  await apply((await work('echo c >> a', inCopy)).id);
  expect(read('a')).toBe('a\nb\nc\n');
  const plain = await work('true', { isolated: false });
  await expect(submit({ in_copy_of: plain.id })).rejects.toMatchObject(
    refusal('AGENT_TASK_NOT_ISOLATED'),
  );
  await expect(submit({ ...inCopy, isolated: false })).rejects.toMatchObject(
    refusal('INVALID_REQUEST'),
  );
});

test('a tree of many files, with odd names and modes, is copied and recorded exactly', async () => {
  const names = Array.from({ length: 900 }, (_, n) => [`d${n % 7}/e${n % 40}/f${n}`, `${n}`]);
  const { app, begin, diff } = openCopies({
    ...Object.fromEntries(names),
    '.gitignore': 'd5\n__pycache__\n',
    'd5/__pycache__/x': '',
  });
  shell(
    app,
    `chmod 750 d1; chmod 555 d2/e2; ln -s /etc d3/link; echo x > "$(printf 'caf\\351')"
    head -c 3000000 /dev/urandom > d4/large; chmod 640 d4/large`,
  );
  const { id, cwd, finish } = await begin();
  expect(describeTree(cwd)).toBe(describeTree(app));
  expect(await finish()).toMatchObject({ nothing_to_apply: true });
  expect(await diff(id)).toMatchObject({ files: [], complete: true });
});
