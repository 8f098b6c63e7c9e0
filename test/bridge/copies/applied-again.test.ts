import { expect, test } from 'vitest';
import { FILTERS } from '../../history/fixture.js';
import { commitAll, LINES, openCopies, shell } from './fixture.js';

const TOO_LARGE = 'head -c 17000000 /dev/zero';

test("what one caller's filters left out is brought by another, and each apply is undone in turn", async () => {
  const { work, apply, undo, settle, read, has } = openCopies({ a: 'a\n', 'db/old.sql': 'old\n' });
  const { id } = await work({ a: 'b\n', 'db/old.sql': 'changed\n', 'db/new/one.sql': 'new\n' });
  const filters = { ...FILTERS, extra_deny_globs: ['*.sql'] };
  expect(await apply(id, { filters })).toMatchObject({ complete: false });
  expect(await apply(id, { filters })).toMatchObject({ files: [], complete: false });

  expect(await apply(id)).toMatchObject({ complete: true });
  expect([read('db/old.sql'), read('db/new/one.sql')]).toEqual(['changed\n', 'new\n']);
  expect((await settle(id)).next_step).toBeUndefined();

  expect((await undo(id)).note).toContain('Call again');
  expect([read('a'), read('db/old.sql')]).toEqual(['b\n', 'old\n']);
  expect((await undo(id)).note).not.toContain('Call again');
  expect([read('a'), has('db/new')]).toEqual(['a\n', false]);
  await undo(id, { redo: true });
  await undo(id, { redo: true });
  expect([read('a'), read('db/new/one.sql')]).toEqual(['b\n', 'new\n']);
});

test('a file that was left out as ignored or too large is brought once it no longer is', async () => {
  const { app, work, apply, read } = openCopies({ '.gitignore': '*.log\n', a: 'a\n' });
  commitAll(app);
  const { id } = await work(`echo kept > keep.log; ${TOO_LARGE} > a`);
  expect(await apply(id)).toMatchObject({ files: [], complete: false });

  await work(': > .gitignore; echo small > a', { continue_from_task_id: id });
  expect(await apply(id)).toMatchObject({ complete: true });
  expect([read('keep.log'), read('a')]).toEqual(['kept\n', 'small\n']);
});

test('a file that was applied, and has since grown too large, is left as it was applied', async () => {
  const { work, apply, read } = openCopies({ a: 'a\n' });
  const { id, cwd } = await work({ added: 'first\n' });
  await apply(id);
  await work(`${TOO_LARGE} > added; echo b > a`, { continue_from_task_id: id });
  expect(await apply(id)).toMatchObject({ files: [{ path: 'a' }], complete: false });
  expect(read('added')).toBe('first\n');

  shell(cwd, 'echo second > added');
  await apply(id);
  expect(read('added')).toBe('second\n');
});

test('a redo that leaves a hidden file alone says how to get its change', async () => {
  const { app, work, apply, undo, read } = openCopies({ a: 'a\n', '.rc': LINES });
  const { id } = await work('echo b > a; echo task >> .rc');
  const filters = { ...FILTERS, allow_hidden: false };
  await apply(id);
  await undo(id);
  shell(app, 'sed -i s/one/user/ .rc');
  expect((await undo(id, { redo: true, filters })).note).toContain('then call apply_agent_task');

  await undo(id, { filters });
  await apply(id, { filters });
  expect([read('a'), read('.rc')]).toEqual(['b\n', `${LINES.replace('one', 'user')}task\n`]);
});
