import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hashOf } from '../../history/store/objects.js';
import { scratch } from '../support/scratch.js';
import { listed, setUp } from './fixture.js';

const DATA = 'b,2\na,1\n'.repeat(400);
const PROJECT = {
  '.gitignore': 'node_modules/\n*.log\n*.db*\n',
  'src/main.ts': 'export {};\n',
  'notes.md': 'notes\n',
  'app.db': DATA,
  'app.db-wal': 'journal',
  'test.log': 'ten bytes\n',
  '.env': 'TOKEN=1\n',
  'node_modules/left/index.js': 'left\n',
};

const read = (root: string, path: string) => readFileSync(join(root, path), 'utf8');

describe('files that git ignores', () => {
  const EDITS = 'echo 1 >>src/main.ts; echo 1 >>notes.md; echo 1 >new.ts';

  test.for([
    ['echo again >test.log', /ignores them: "test.log"/],
    ['touch new.log', /ignores them: "new.log"/],
    ['rm -r node_modules', /caches: "node_modules"/],
    ['echo 1 >node_modules/left/index.js', /caches: "node_modules"/],
    ['mkfifo pipe', /device: "pipe"/],
  ] as const)('never block an undo, which names them, after %s', async ([work, named]) => {
    const { task, undo } = setUp(PROJECT);
    const reply = await undo(await task(`${EDITS}; ${work}`));
    expect(listed(reply)).toEqual(['added new.ts', 'modified notes.md', 'modified src/main.ts']);
    expect(reply).toMatchObject({ complete: false, not_covered: [expect.stringMatching(named)] });
  });

  test.for(['rm test.log', 'gzip test.log', 'rm app.db app.db-wal'])(
    'come back after %s',
    async (work) => {
      const { task, undo, tree } = setUp(PROJECT);
      const original = tree();
      expect((await undo(await task(`${EDITS}; ${work}`))).complete).toBe(true);
      expect(tree()).toEqual(original);
    },
  );

  test('that are written again after their deletion stay, and block nothing', async () => {
    const { task, undo, sh } = setUp(PROJECT);
    const id = await task(`${EDITS}; rm test.log`);
    sh('echo later >test.log');
    expect((await undo(id)).not_covered.join()).toContain('changed again later: "test.log"');
    expect(sh('cat test.log notes.md')).toBe('later\nnotes');
  });

  test('are pinned by an undo that leaves them, and taken back on request', async () => {
    const { task, undo, tree, sh, history } = setUp(PROJECT);
    const original = tree();
    const id = await task('cp app.db dump.sql; echo dropped >app.db; rm app.db-wal');
    expect((await undo(id)).not_covered.join()).toMatch(/"app.db".*earlier content is kept/);
    expect(sh('ls app.db*')).toBe('app.db');
    expect(history().changes.get(id)?.isPinned).toBe(true);

    sh('echo in use >>app.db');
    expect((await undo(id, { include_ignored: true, dry_run: true })).files).toEqual([]);
    expect((await undo(id, { include_ignored: true, force: true })).complete).toBe(true);
    expect(tree()).toEqual(original);
    expect(history().changes.get(id)?.isPinned).toBe(false);
  });
});

describe.each([
  ['too large', { limits: { maxBytes: 2000 } }],
  ['denied', { filters: { extra_deny_globs: ['data.csv'] } }],
])('a file that is %s', (_, options) => {
  test.for([
    ['gzip data.csv', 'data.csv.gz'],
    ['head -n 40 data.csv > part.txt; rm data.csv', 'part.txt'],
  ])('keeps the new files after `%s`, unless undo is forced', async ([script, holder]) => {
    const work = setUp({ 'data.csv': DATA, 'main.c': 'old\n' }, options);
    const id = await work.task(`${script}; echo new > main.c`);
    const after = work.tree();

    expect((await work.undo(id)).not_covered.join()).toContain('force: true');
    expect([work.tree()[holder!], read(work.root, 'main.c')]).toEqual([after[holder!], 'old\n']);
    await work.undo(id, { force: true });
    expect(existsSync(join(work.root, holder!))).toBe(false);
    expect(work.history().changes.get(id)?.isPinned).toBe(true);
    await work.undo(id, { redo: true });
    expect(work.tree()).toEqual(after);
  });

  test.for(['mv data.csv other', 'mv data.csv main.c', 'mkdir dir; mv data.csv dir'])(
    'is moved back, unseen, after `%s`',
    async (script) => {
      const { task, diff, undo, tree } = setUp({ 'data.csv': DATA, 'main.c': 'old\n' }, options);
      const original = tree();
      const id = await task(script);
      const after = tree();
      expect((await diff(id)).diff).not.toContain('b,2');
      for (const redo of [false, true, false]) {
        expect((await undo(id, { redo })).complete).toBe(true);
        expect(tree()).toEqual(redo ? after : original);
      }
    },
  );
});

test('a renamed project goes back with its dependencies, secrets and logs', async () => {
  const inApp = Object.entries(PROJECT).map(([path, content]) => [`app/${path}`, content]);
  const { task, undo, tree, sh } = setUp(Object.fromEntries(inApp));
  sh('git init -q app');
  const original = tree();
  expect((await undo(await task('mv app web'))).complete).toBe(true);
  expect(tree()).toEqual(original);
});

test('a repeated undo still reports what changed in a renamed folder, and keeps what it took', async () => {
  const { task, undo, history } = setUp({ ...PROJECT, 'app/node_modules/x': 'old' });
  const id = await task('mv app web; cp web/node_modules/x saved; : >web/node_modules/x');
  const { not_covered } = await undo(id);
  expect(await undo(id)).toMatchObject({ complete: false, not_covered });
  expect(history().changes.get(id)?.isPinned).toBe(true);
});

test('a file that was moved in from outside is not shown, and never expires once undone', async () => {
  const outside = scratch({ thesis: 'the only copy' });
  const { task, diff, undo, history } = setUp();
  const id = await task(`mv ${outside}/thesis .`);
  expect((await diff(id)).diff).not.toContain('only copy');
  await undo(id);
  expect(history().changes.get(id)?.isPinned).toBe(true);
});

test('`paths` takes back only some files, with the folders that they need', async () => {
  const { task, undo, tree, sh } = setUp({ 'dir/a': 'a', 'dir/b': 'b', c: 'c' });
  const original = tree();
  const id = await task('rm -r dir; echo 1 >c');
  expect(listed(await undo(id, { paths: ['dir/a'] }))).toEqual(['deleted dir/a']);
  expect(sh('ls dir; cat c')).toBe('a\n1');
  await expect(undo(id, { paths: ['d'] })).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
  await undo(id);
  expect(tree()).toEqual(original);
});

describe('redo', () => {
  test('brings back what the user saved during the task, and the reply says that it can', async () => {
    const work = setUp();
    const id = await work.task('echo mine > notes.txt');
    expect((await work.undo(id)).note).toContain('redo: true');
    work.reopen();
    expect(await work.undo(id, { redo: true })).toMatchObject({ redone: true, undone: false });
    expect(read(work.root, 'notes.txt')).toBe('mine\n');
  });

  test('puts back only what undo took away, even after a sweep', async () => {
    const { task, undo, tree, sh, forget } = setUp({ a: 'a', b: 'b' });
    const other = await task('');
    const id = await task('printf 1 >a; printf 2 >b');
    sh('printf b >b');
    await undo(id);
    await forget(other);
    expect(listed(await undo(id, { redo: true }))).toEqual(['modified a']);
    expect(tree()).toEqual({ a: '100644 1', b: '100644 b' });
  });

  test('works even if the store had lost its copy before the undo', async () => {
    const { task, undo, tree, sql } = setUp();
    const id = await task('printf new >new');
    sql('DELETE FROM objects WHERE hash = ?', hashOf('new'));
    await undo(id);
    await undo(id, { redo: true });
    expect(tree()).toEqual({ new: '100644 new' });
  });

  test('is refused before an undo, and over later edits', async () => {
    const { task, undo, tree, sh } = setUp({ a: 'a' });
    const id = await task('printf 1 >a; touch b');
    await expect(undo(id, { redo: true })).rejects.toMatchObject({ code: 'INVALID_REQUEST' });
    await undo(id);
    sh('printf mine >a');
    await expect(undo(id, { redo: true })).rejects.toMatchObject({ code: 'UNDO_CONFLICT' });
    expect(tree()).toEqual({ a: '100644 mine' });
  });
});

test('a repeat never touches what the user did afterwards, even when forced', async () => {
  const { task, undo, tree, sh, reopen } = setUp(PROJECT);
  const work = 'echo 1 >>notes.md; touch added; rm src/main.ts';
  const id = await task(work);
  await undo(id);
  sh(work);
  const mine = tree();
  reopen();
  expect((await undo(id, { force: true })).note).toContain('already undone');
  expect(tree()).toEqual(mine);
});
