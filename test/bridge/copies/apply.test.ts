import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import * as writeMove from '../../../bridge/snapshots/move/write-move.js';
import { writeFiles } from '../../support/scratch.js';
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
    next_step: expect.stringMatching(/apply_agent_task.* After \d{4}-.* may be deleted/),
  });
  await expect(undo(id)).rejects.toMatchObject(refusal('AGENT_TASK_NOT_APPLIED'));
  shell(app, 'sed -i s/seven/SEVEN/ a.txt; echo mine > mine');
  const before = describeTree(app);

  const dry = await apply(id, { dry_run: true });
  expect(describeTree(app)).toBe(before);
  const real = await apply(id);
  expect(real).toEqual({ ...dry, dry_run: false, applied: true });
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

test.for([
  [
    'sed -i s/two/TASK/ a',
    'sed -i s/two/USER/ a',
    '<<<<<<< workdir\nUSER\n=======\nTASK\n>>>>>>> task',
  ],
  ['echo task > new', 'echo user > new', 'both changed the same lines'],
  ['rm a', 'echo more >> a', 'the task deleted it'],
  ['echo more >> a', 'rm a', 'gone from the workdir'],
  ["printf '\\0t' >> a", "printf '\\0u' >> a", 'not text'],
  ['chmod 755 a', 'chmod 600 a', 'another mode'],
  ['ln -s a new', 'mkdir new', 'a link or a folder'],
  ['echo c > sub/c', 'rm -r sub; ln -s .. sub', 'a file or a link in the workdir'],
  ['rm -r sub; echo c > sub', 'echo mine > sub/mine', 'other files'],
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

test('filtered and ignored files are neither written nor shown, and the reply says that it is not complete', async () => {
  const { app, work, apply, has } = openCopies({ '.gitignore': 'out/\n', '.notes': LINES });
  const { id } = await work(
    'echo key > id_rsa; echo x > private.txt; mkdir out; echo y > out/y; echo a > a; sed -i s/one/SECRET/ .notes',
  );
  const filters = { allow_hidden: false, default_deny: true, extra_deny_globs: ['private.txt'] };
  shell(app, 'sed -i s/one/OTHER/ .notes');
  const conflict = await apply(id, { filters }).catch((error) => error);
  expect(conflict).toMatchObject(refusal('APPLY_CONFLICT', '1 hidden path'));

  writeFiles(app, { '.notes': LINES });
  const reply = await apply(id, { filters });
  expect(reply).toMatchObject({ complete: false, files: [{ path: 'a', change: 'added' }] });
  expect(['id_rsa', 'private.txt', 'out'].filter(has)).toEqual([]);
  expect(JSON.stringify(reply) + conflict.message).not.toMatch(
    /id_rsa|private\.txt|\.notes|SECRET/,
  );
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
  await expect(undo(first.id)).rejects.toMatchObject(
    refusal('UNDO_CONFLICT', `First undo ${third.id}`),
  );
  expect((await undo(third.id)).note).toContain('all 2 tasks');
  expect(read('a')).toBe(LINES.replace('one', 'mine'));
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
    vi.spyOn(writeMove, 'writeMove').mockImplementationOnce(async () => {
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

test('a task that changed nothing, or only build output, is not shown as work that waits', async () => {
  const { work, bridge, settle, apply, undo, discard, read } = openCopies({
    '.gitignore': 'dist\n',
    a: '',
  });
  const idle = await work('mkdir dist; touch dist/main.js a');
  expect(idle.view).toMatchObject({ nothing_to_apply: true });
  expect(idle.view.next_step).not.toContain('apply_agent_task');

  const next = { continue_from_task_id: idle.id };
  const busy = await work('echo a > a', next);
  expect((await settle(idle.id)).next_step).toContain('the work of another task');
  const { tasks } = await bridge.call('task.list', {});
  expect(tasks.map((task) => task.nothing_to_apply)).toEqual([undefined, true]);

  await apply(busy.id);
  await apply((await work('true', next)).id);
  await undo(busy.id);
  expect(read('a')).toBe('');
  await apply(busy.id);
  await work('true', next);
  expect((await discard(busy.id)).note).not.toContain('force: true');
});
