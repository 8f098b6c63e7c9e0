// Work that a copy's diff does not show must never go, or stay behind, without a word.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { commitAll, LINES, openCopies, refusal, shell } from './fixture.js';

test('what a task writes beside the workdir is named by diff and apply, and stops a discard', async () => {
  const root = scratch({ 'mono/.gitignore': '', 'mono/pkgs/app/util.js': 'a\n' });
  commitAll(join(root, 'mono'));
  const { work, diff, apply, discard } = openCopies(
    {},
    { app: { root: join(root, 'mono/pkgs/app') } },
    root,
  );
  const { id } = await work('mkdir ../common; mv util.js ../common/; echo 1 > ../../lock');
  const names = '"../common", "../../lock"';
  for (const reply of [await diff(id), await apply(id)]) {
    expect(reply).toMatchObject({ complete: false, not_covered: [expect.stringContaining(names)] });
  }
  await expect(discard(id)).rejects.toMatchObject(refusal('DISCARD_WOULD_LOSE_WORK', names));
});

test.for([
  'git checkout -qb feature; echo b > b; git add b; git commit -qm B; git checkout -q main',
  'echo b > b; git stash -qu',
])('after `%s` apply says where the work is, and discard needs force', async (line) => {
  const { app, work, apply, discard } = openCopies({ a: '' });
  commitAll(app);
  const { id } = await work(line);
  expect((await apply(id)).not_covered.join()).toContain('in a stash or on a branch');
  await expect(discard(id)).rejects.toMatchObject(refusal('DISCARD_WOULD_LOSE_WORK', 'stash'));
  expect((await discard(id, { force: true })).note).toContain('Gone for good: work in a stash');
  expect((await apply(id, { force: true })).note).toContain('went with the copy');
});

test("the user's own branches and stash are not taken for the task's work", async () => {
  const { app, work, discard } = openCopies({ a: '' });
  commitAll(app);
  shell(
    app,
    'git checkout -qb side; git commit -q --allow-empty -m Side; git checkout -q main; echo x > a; git stash -q',
  );
  const { id } = await work('git checkout -qb mine; git commit -q --allow-empty -m Mine');
  shell(app, 'git branch -qD side');
  expect(await discard(id)).toMatchObject({ discarded: true });
});

test('an ignored file under a name that people use too stops a discard, and build output is named', async () => {
  const { work, discard } = openCopies({ '.gitignore': 'out/\ndist/\n' });
  const results = await work('mkdir out; echo 42 > out/experiment.csv');
  await expect(discard(results.id)).rejects.toMatchObject(
    refusal('DISCARD_WOULD_LOSE_WORK', 'out'),
  );
  const build = await work('mkdir dist; touch dist/main.js');
  expect((await discard(build.id)).note).toContain('"dist", taken for build output');
});

test('a change deep in a large ignored folder is named by apply, and stops a discard', async () => {
  const { app, work, apply, discard } = openCopies({
    '.gitignore': 'data',
    '.worktreeinclude': 'data',
  });
  shell(app, 'mkdir -p data/raw; cd data/raw; seq 2001 | xargs touch');
  const untouched = await work('mkdir data/raw/__pycache__; touch data/raw/__pycache__/a');
  expect(await discard(untouched.id)).toMatchObject({ discarded: true });
  const { id } = await work('echo result > data/raw/7');
  expect(await apply(id)).toMatchObject({
    complete: false,
    not_covered: [expect.stringContaining('"data"')],
  });
  await expect(discard(id)).rejects.toMatchObject(refusal('DISCARD_WOULD_LOSE_WORK', '"data"'));
});

test('a task whose apply left something out says so for as long as the copy has it', async () => {
  const { bridge, work, apply, discard } = openCopies({ '.gitignore': '*.local', notes: 'mine' });
  const nextStep = async (task_id) => (await bridge.call('task.get', { task_id })).next_step;
  const whole = await work('touch new');
  await apply(whole.id);
  expect(await nextStep(whole.id)).toBeUndefined();

  const { id } = await work('mv notes notes.local');
  await apply(id);
  expect(await nextStep(id)).toMatch(/left something out.*may be deleted/);
  expect((await apply(id, { dry_run: true })).not_covered.join()).toContain('notes.local');
  await discard(id, { force: true });
  expect(await nextStep(id)).toBeUndefined();
});

test('a link with a full path into the workdir leads into the copy', async () => {
  const { app, work, apply, read } = openCopies({ 'real/c': 'old\n', 'sub/x': '' });
  shell(app, 'ln -s "$PWD/real" sub/current');
  const { id } = await work('echo new > sub/current/c');
  expect(read('real/c')).toBe('old\n');
  expect((await apply(id)).files).toEqual([{ path: 'real/c', change: 'modified' }]);
});

test('a copied Python environment brings a warning', async () => {
  const { work } = openCopies({
    '.gitignore': 'venv',
    '.worktreeinclude': 'venv',
    'venv/pyvenv.cfg': '',
  });
  expect((await work('true')).view.warnings).toMatchObject([{ code: 'copied_environment' }]);
});

test('a diff says that other tasks have changed the copy too', async () => {
  const { work, diff } = openCopies({ a: '' });
  const { id } = await work('echo one > a');
  expect((await diff(id)).note).toBeUndefined();
  await work('echo two > a', { continue_from_task_id: id });
  expect((await diff(id)).note).toContain('an apply brings their changes too');
});

test('apply says that the branch has changed, and refuses a folder that has moved', async () => {
  const { app, work, apply } = openCopies({ 'repo/a': '' });
  commitAll(join(app, 'repo'));
  const { id } = await work('echo b > b', { path: 'repo' });
  shell(app, 'git -C repo checkout -qb release; mv repo moved');
  await expect(apply(id)).rejects.toMatchObject(refusal('APPLY_CONFLICT', 'moved or deleted'));
  shell(app, 'mv moved repo');
  expect((await apply(id)).note).toMatch(/"main".*"release"/);
});

test("a task's change to what the set-up wrote arrives with it", async () => {
  const setUpCommand = ['sh', '-c', 'mkdir gen; echo 1 > gen/lock; sed -i s/one/ONE/ a'];
  const { work, apply, read } = openCopies({ a: LINES }, { app: { setUpCommand } });
  const { note } = await apply((await work('echo 2 >> gen/lock; sed -i s/two/TWO/ a; touch b')).id);
  expect(note).toContain('set-up command wrote in "a", "gen/lock" comes too');
  expect([read('gen/lock'), read('a')]).toEqual(['1\n2\n', LINES.replace('one\ntwo', 'ONE\nTWO')]);
});

test.for([
  [
    'a merge',
    'git checkout -qb side; echo 1 > a; git commit -qam 1; git checkout -q main; echo 2 > a; git commit -qam 2; ! git merge side',
  ],
  [
    'a filter whose key is in .git',
    'mkdir .git/git-crypt; touch .git/git-crypt/key; git config filter.crypt.clean "cat .git/git-crypt/key -"; git config filter.crypt.required true; echo "* filter=crypt" > .gitattributes',
  ],
  ['a sparse checkout', 'git sparse-checkout set kept'],
])('git sees %s in the copy as in the original', async ([, line]) => {
  const { app, begin } = openCopies({ a: '', 'kept/b': '', 'left/c': '' });
  commitAll(app);
  shell(app, line!);
  expect(shell((await begin()).cwd, 'git status')).toBe(shell(app, 'git status'));
});

test.for([
  'git -c protocol.file.allow=always submodule add -q "$PWD" inner',
  'git worktree add -q inner',
  'mkdir inner; touch inner/a; echo nonsense > inner/.git',
])('work that has a .git file, as after `%s`, can be applied and discarded', async (line) => {
  const { app, work, apply, discard, has } = openCopies({ a: '' });
  commitAll(app);
  shell(app, 'git checkout -qb side; git commit -q --allow-empty -m Side; git checkout -q main');
  const { id } = await work(line);
  expect((await apply(id)).not_covered).toEqual([expect.stringContaining('No commit')]);
  expect([has('inner/a'), has('inner/.git')]).toEqual([true, false]);
  expect(await discard(id)).toMatchObject({ discarded: true });
});

test("apply names the files that have the copy's own path in them", async () => {
  const { work, apply } = openCopies({ a: '' });
  const { id } = await work('echo "cd $PWD" > run.sh; echo a > a');
  expect((await apply(id)).note).toContain('is written in "run.sh".');
});

test('apply says that a merge which the task finished in its copy is still under way', async () => {
  const { app, work, apply } = openCopies({ a: '' });
  commitAll(app);
  shell(app, 'git checkout -qb side; echo 1 > a; git commit -qam 1; git checkout -q main');
  shell(app, 'echo 2 > a; git commit -qam 2; ! git merge side');
  const { id } = await work('echo 3 > a; git commit -qam Merged');
  expect((await apply(id)).note).toContain('in the middle of a merge');
});
