import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { History } from '../../history/history.js';
import { Writer } from '../../history/write/writer.js';
import { DirectoryHandle } from '../../linux/directory-handle.js';
import { writeFiles } from '../support/scratch.js';
import { commitAll, describeTree, LINES, openCopies, refusal, shell } from './fixture.js';

test('apply merges with the workdir as it is then, stages nothing, and can be undone and redone', async () => {
  const { app, work, apply, undo, read, has, settle } = openCopies({
    'a.txt': LINES,
    'old/b': 'b',
    run: '',
  });
  commitAll(app);
  const { id, view } =
    await work(`sed -i s/one/ONE/ a.txt; rm -r old; mkdir -p new/deep; echo c > new/deep/c
    chmod +x run; ln -s run link; echo x > .hidden; git add -A; git commit -qm Agent`);
  expect(view).toMatchObject({
    isolated: true,
    applied: false,
    next_step: expect.stringMatching(/apply_agent_task.* kept until discard/),
  });
  await expect(undo(id)).rejects.toMatchObject(refusal('AGENT_TASK_NOT_APPLIED'));
  shell(app, 'sed -i s/seven/SEVEN/ a.txt; echo mine > mine');
  const before = describeTree(app);

  const dry = await apply(id, { dry_run: true });
  expect(describeTree(app)).toBe(before);
  const real = await apply(id);
  expect(real).toEqual({ ...dry, dry_run: false, applied: true, change_id: expect.any(String) });
  expect(real).toMatchObject({
    hidden_files: 1,
    not_covered: [expect.stringContaining('as uncommitted changes')],
    files: expect.arrayContaining([{ path: 'old/b', change: 'deleted' }]),
  });
  expect(read('a.txt')).toBe(LINES.replace('one', 'ONE').replace('seven', 'SEVEN'));
  expect([has('old'), read('new/deep/c'), read('.hidden'), read('mine')]).toEqual([
    false,
    'c\n',
    'x\n',
    'mine\n',
  ]);
  expect(shell(app, './link; git diff --cached; git log --format=%s')).toBe('First\n');
  expect(await settle(id)).toMatchObject({ applied: true });
  const after = describeTree(app);

  expect(await undo(id)).toMatchObject({ task_id: id, undone: true, complete: true });
  expect([describeTree(app), (await settle(id)).applied]).toEqual([before, false]);
  await undo(id, { redo: true });
  expect(describeTree(app)).toBe(after);
  await undo(id);
  await apply(id);
  expect(describeTree(app)).toBe(after);
});

test('apply lists only the folders of the copy that have changed, and misses no change in them', async () => {
  const folders = ['edited', 'added', 'deleted', 'quiet'];
  const files = Object.fromEntries(folders.map((name) => [`${name}/deep/a`, 'old\n']));
  const { work, apply, read, has } = openCopies({ ...files, '.gitignore': '' });
  const { id } = await work(`echo '*.log' >.gitignore; echo log >added/deep/b.log; rm deleted/deep/a
    touch -r edited/deep/a time; echo new >edited/deep/a; touch -r time edited/deep/a; rm time`);
  const open = vi.spyOn(DirectoryHandle.prototype, 'openReadableBeneath');
  onTestFinished(() => open.mockRestore());
  await apply(id);
  expect([read('edited/deep/a'), read('added/deep/b.log')]).toEqual(['new\n', 'log\n']);
  expect([has('deleted/deep/a'), has('quiet/deep/a')]).toEqual([false, true]);
  const opened = open.mock.calls.flat();
  // The first walk is the copy's.
  expect(opened.slice(1, opened.indexOf('.', 1))).toEqual(
    ['added', 'deleted', 'edited'].flatMap((name) => [name, `${name}/deep`]),
  );
});

test('a repeat brings nothing, so it never touches what the user did since', async () => {
  const { app, work, apply, read } = openCopies({ a: LINES });
  const { id } = await work('sed -i s/one/ONE/ a');
  await apply(id);
  writeFiles(app, { a: LINES });
  expect(await apply(id)).toMatchObject({
    files: [],
    note: expect.stringContaining('is not brought again'),
  });
  expect(read('a')).toBe(LINES);
});

test('a full history does not forget an apply while its copy is there', async () => {
  const { work, apply, read, settle, settings, log } = openCopies({ a: 'old' });
  const { id } = await work({ a: 'new' });
  await apply(id);
  await work({ a: 'old' }, { isolated: false });
  const full = new History({ ...settings.history, maxBytes: 1 }, log);
  await full.tidy();
  await full.close();
  expect([(await settle(id)).applied, (await apply(id)).files, read('a')]).toEqual([
    true,
    [],
    'old',
  ]);
});

test.for([
  [
    'sed -i s/two/TASK/ a',
    'sed -i s/two/USER/ a',
    '<<<<<<< workdir\nUSER\n=======\nTASK\n>>>>>>> task',
  ],
  ['echo task > new', 'echo user > new', 'both changed the same lines'],
  ['rm a', 'echo more >> a', 'the task deleted it'],
  ['echo more >> a', 'rm a', 'the workdir deleted it'],
  ["printf '\\0t' >> a", "printf '\\0u' >> a", 'cannot be merged'],
  ['ln -s a new', 'mkdir new; touch new/x', 'a folder or a link'],
  ['echo c > sub/c', 'rm -r sub; ln -s .. sub', 'a folder or a link'],
  ['rm -r sub; echo c > sub', 'echo mine > sub/mine', 'a folder or a link'],
])('nothing changes where the task did `%s` and the user `%s`', async ([task, user, said]) => {
  const { app, work, apply } = openCopies({ a: LINES, 'sub/b': 'b' });
  const { id } = await work(`echo clean > 0; ${task}`);
  shell(app, user!);
  const before = describeTree(app);
  for (const dry_run of [true, false]) {
    await expect(apply(id, { dry_run })).rejects.toMatchObject(refusal('APPLY_CONFLICT', said));
  }
  expect(describeTree(app)).toBe(before);
});

test.for([
  ['echo c > sub/c', 'rm -r sub', './sub ./sub/c'],
  ['rm -r sub', 'echo mine > sub/mine', './sub ./sub/mine'],
  ['echo same > sub/c', 'echo same > sub/c', './sub ./sub/b ./sub/c'],
])('`%s` by the task and `%s` by the user both hold', async ([task, user, paths]) => {
  const { app, work, apply } = openCopies({ 'sub/b': 'b' });
  const { id } = await work(task!);
  shell(app, user!);
  await apply(id);
  expect(shell(app, 'find . -mindepth 1 | sort | xargs').trim()).toBe(paths);
});

test.for([
  ['CRLF with a BOM', (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`)],
  ['Latin-1', (text) => Buffer.from(`${text}é`, 'latin1')],
  ['UTF-16LE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
] as const)('a merge keeps %s, and the mode', async ([, encode]) => {
  const { app, work, apply } = openCopies({ a: encode(LINES) });
  const { id } = await work({ a: encode(LINES.replace('one', 'ü')) });
  writeFiles(app, { a: encode(LINES.replace('six', 'ß')) });
  shell(app, 'chmod 640 a');
  await apply(id);
  expect(readFileSync(join(app, 'a'))).toEqual(
    encode(LINES.replace('one', 'ü').replace('six', 'ß')),
  );
  expect(shell(app, 'stat -c %a a')).toBe('640\n');
});

test('ignored, denied and large files arrive as if the task had run in place, but caches do not', async () => {
  const { app, work, apply, undo } = openCopies({
    '.gitignore': '*.gz\n.env\nout/\nnode_modules/\n__pycache__/\n',
    'survey.csv': LINES,
    'settings.txt': 'KEY=1\n',
    'out/old': 'old',
  });
  shell(app, 'head -c 9000000 /dev/urandom > one; head -c 9000000 /dev/urandom > two');
  commitAll(app);
  const before = describeTree(app);
  const { id, cwd } =
    await work(`gzip survey.csv; mv settings.txt .env; cat one two > both; rm one two
    echo new > out/old; mkdir -p out/empty node_modules/x __pycache__; touch node_modules/x/y __pycache__/z
    git init -q dep; echo d > dep/d; git -C dep add d; git -C dep commit -qm Dep`);

  const reply = await apply(id);
  expect(reply).toMatchObject({ hidden_files: 1 });
  expect(JSON.stringify(reply)).not.toContain('.env');
  shell(cwd, 'rm -r node_modules __pycache__');
  const withoutGit = (folder: string) =>
    describeTree(folder).replaceAll(/^.*\.\/\.git[/ ].*\n/gm, '');
  expect(withoutGit(app)).toBe(withoutGit(cwd));
  await undo(id);
  expect(describeTree(app)).toBe(before);
});

test('a task whose only work is an ignored file has work to apply', async () => {
  const { work, apply, read, diff } = openCopies({ '.gitignore': '*.csv\n' });
  const { id, view } = await work('echo 42 > results.csv');
  expect([view.nothing_to_apply, view.undo]).toEqual([undefined, { coverage: 'whole' }]);
  expect((await diff(id)).note).toContain('also brings ignored files');
  expect(await apply(id)).toMatchObject({ complete: true, files: [{ path: 'results.csv' }] });
  expect(read('results.csv')).toBe('42\n');
});

test.runIf(process.getuid?.() === 0)('a file that is replaced keeps its owner', async () => {
  const { app, work, apply } = openCopies({ taken: LINES, merged: LINES });
  shell(app, 'chown 1234:33 *; chmod 640 *');
  const { id } = await work('sed -i s/one/ONE/ *');
  shell(app, 'echo more >> merged');
  await apply(id);
  expect(shell(app, 'stat -c "%a %u:%g" *')).toBe('640 1234:33\n'.repeat(2));
});

test('applying any task of a chain brings all that is not yet applied, and undo goes back in order', async () => {
  const { app, work, apply, undo, read, settle } = openCopies({ a: LINES });
  const first = await work('sed -i s/one/1/ a');
  await apply(first.id);
  const next = { continue_from_task_id: first.id };
  const second = await work('sed -i s/four/4/ a', next);
  const third = await work('echo b > b', next);
  expect([(await settle(first.id)).applied, third.view.applied]).toEqual([true, false]);
  shell(app, 'sed -i s/1/mine/ a');

  expect((await apply(second.id)).note).toContain('covers 2 tasks');
  expect([read('a'), read('b')]).toEqual([
    LINES.replace('one', 'mine').replace('four', '4'),
    'b\n',
  ]);
  await expect(undo(first.id)).rejects.toMatchObject(refusal('UNDO_CONFLICT', 'undo it first'));
  expect((await undo(third.id)).note).toContain('applied together');
  expect(read('a')).toBe(LINES.replace('one', 'mine'));
});

test('the undo of an apply that brought one task of a chain speaks of no other', async () => {
  const { work, apply, undo } = openCopies({ a: '' });
  const first = await work('echo b > b');
  await apply(first.id);
  const second = await work('echo c > c', { continue_from_task_id: first.id });
  await apply(second.id);
  expect((await undo(second.id)).note).not.toContain('together');
});

test.for([
  ['rm -rf dep', ['These keep their .git, which the task deleted or moved: "dep".']],
  ['git init -q new; git -C new commit -q --allow-empty -m New', []],
  ['git -C dep commit -q --allow-empty -m More', [expect.stringContaining('stay in the copy')]],
] as const)('after `%s`, the reply says what became of the commits', async ([line, said]) => {
  const { app, work, apply, has } = openCopies({ 'dep/a': 'a' });
  commitAll(join(app, 'dep'));
  expect((await apply((await work(line)).id)).not_covered).toEqual(said);
  expect(has('dep/.git/HEAD')).toBe(true);
});

test('apply waits for no one: it is refused under a writer, or while the copy is in use', async () => {
  const { work, begin, apply } = openCopies({ a: '' });
  const { id } = await work('echo b > b');
  const writer = await begin({ isolated: false });
  await expect(apply(id)).rejects.toMatchObject(refusal('WORKDIR_BUSY', writer.id));
  await writer.finish();
  await expect(apply(writer.id)).rejects.toMatchObject(refusal('AGENT_TASK_NOT_ISOLATED'));
  const next = await begin({ continue_from_task_id: id });
  await expect(apply(id)).rejects.toMatchObject(refusal('AGENT_TASK_NOT_FINISHED', next.id));
});

test.for(['apply', 'undo'] as const)(
  'an apply that was cut short says so, and the next Bridge can %s it',
  async (then) => {
    const { root, app, work, apply, settle, bridge } = openCopies({ a: 'old', b: 'old' });
    const before = describeTree(app);
    const { id, cwd } = await work({ a: 'new', b: 'new' });
    vi.spyOn(Writer.prototype, 'write').mockImplementationOnce(async () => {
      writeFiles(app, { a: 'new' });
      throw new Error('cut');
    });
    await expect(apply(id)).rejects.toMatchObject(
      refusal('MUTATION_IO_ERROR', 'The apply stopped part way'),
    );
    expect(await settle(id)).toMatchObject({
      applied: false,
      partly_applied: true,
      next_step: expect.stringContaining('Only part'),
    });
    await bridge.stop();

    await openCopies({}, {}, root)[then](id);
    expect(describeTree(app)).toBe(then === 'apply' ? describeTree(cwd) : before);
  },
);

test('nothing_to_apply speaks of the whole copy, and an empty apply does not stand in the way of an undo', async () => {
  const { work, settle, apply, undo, read } = openCopies({ '.gitignore': 'node_modules\n', a: '' });
  const idle = await work('mkdir node_modules; touch node_modules/x a');
  expect(idle.view).toMatchObject({ nothing_to_apply: true });
  expect(idle.view.next_step).not.toContain('apply_agent_task');

  const next = { continue_from_task_id: idle.id };
  const busy = await work('echo a > a', next);
  expect(await settle(idle.id)).not.toHaveProperty('nothing_to_apply');
  await apply(busy.id);
  const last = await work('true', next);
  await apply(last.id);
  expect((await settle(last.id)).applied).toBe(true);
  await undo(busy.id);
  expect([read('a'), (await settle(last.id)).applied]).toEqual(['', false]);
});
