import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { hashOf } from '../../bridge/snapshots/objects.js';
import { listed, setUp } from './fixture.js';

const DATA = 'b,2\na,1\n'.repeat(400);
const PROJECT = {
  '.gitignore': 'data.csv\nraw/\ndist/\nnode_modules/\npublic/\n*.log\n*.tsbuildinfo\n',
  'src/main.ts': 'export {};\n',
  'notes.md': 'notes\n',
  'data.csv': DATA,
  'raw/deep/one.csv': DATA,
  '.env': `TOKEN=${'x'.repeat(100)}\n`,
  'dist/main.1.js': 'built\n',
  'public/main.1.js': 'built\n',
  'node_modules/left/index.js': 'left\n',
  'app.log': 'started\n'.repeat(20),
  'app.tsbuildinfo': '{"a":1}',
};

const read = (root: string, path: string) => readFileSync(join(root, path), 'utf8');

describe.each([
  ['ignored', { '.gitignore': 'data.csv\n' }, {}],
  ['too large', {}, { limits: { maxFileBytes: 2000 } }],
  ['denied', {}, { filters: { extra_deny_globs: ['data.csv'] } }],
])('a file that is %s', (_, files, options) => {
  test.each([
    ['gzip data.csv', 'data.csv.gz'],
    ['tar czf all.tgz --remove-files data.csv', 'all.tgz'],
    ['head -n 40 data.csv > part.txt; rm data.csv', 'part.txt'],
    ['gzip -c data.csv > packed; : > data.csv', 'packed'],
  ])('survives undo after `%s`, and a forced undo can be redone', async (script, holder) => {
    const work = setUp({ ...files, 'data.csv': DATA, 'main.c': 'old\n' }, options);
    const id = await work.task(`${script}; echo new > main.c`);
    const after = work.tree();
    expect(work.view(id)).toMatchObject({ coverage: 'partial' });

    const undo = await work.undo(id);
    expect(undo.complete).toBe(false);
    expect(undo.not_covered.join()).toContain('force: true');
    expect([work.tree()[holder], read(work.root, 'main.c')]).toEqual([after[holder], 'old\n']);

    await work.undo(id, { force: true });
    expect(existsSync(join(work.root, holder))).toBe(false);
    await work.undo(id, { redo: true });
    expect(work.tree()).toEqual(after);
  });
});

describe('a file that may hold the only copy of uncovered content stays until undo is forced', () => {
  test.for([
    ['gzip app.log', 'app.log.gz'],
    ['base64 .env >saved; rm .env', 'saved'],
    ['cp .env saved; echo A=1 >.env', 'saved'],
    ['cp data.csv saved; cat saved saved >data.csv', 'saved'],
    ['tr , : <data.csv >saved; : >data.csv', 'saved'],
    ['cat data.csv >>notes.md; rm data.csv', 'notes.md'],
    ['tar czf raw.tgz raw; rm -r raw', 'raw.tgz'],
    ['tar czf dist.tgz dist; rm -r dist', 'dist.tgz'],
    ['mkdir new; sort -u raw/deep/one.csv >new/saved; rm raw/deep/one.csv', 'new/saved'],
    ['mv dist/main.1.js saved', 'saved'],
  ])('after %s', async ([work, holder]) => {
    const { task, undo, tree, view } = setUp(PROJECT);
    const original = tree();
    const id = await task(`echo '1;' >>src/main.ts; ${work}`);
    const changed = tree();
    expect(view(id)?.coverage).toBe('partial');

    const dry = await undo(id, { dry_run: true });
    const reply = await undo(id);
    expect(dry).toEqual({ ...reply, dry_run: true, undone: false });
    expect(reply.complete).toBe(false);
    expect(reply.not_covered.join('\n')).toMatch(new RegExp(`only copy.*"${holder}".*force: true`));
    expect(listed(reply)).toEqual(['modified src/main.ts']);
    expect(tree()).toEqual({ ...changed, 'src/main.ts': original['src/main.ts'] });

    await undo(id, { force: true });
    expect(tree()[holder!]).toBe(original[holder!]);
    await undo(id, { redo: true });
    expect(tree()).toEqual(changed);
  });
});

test.for([
  'rm -r dist; mkdir dist; echo rebuilt >dist/main.2.js',
  'rm -r dist',
  'rm -r public; mkdir public; echo rebuilt >public/main.2.js',
  'rm -r node_modules; mkdir -p node_modules/right; echo right >node_modules/right/index.js',
  'echo stopped >>app.log; echo {} >app.tsbuildinfo',
])('code is undone in one call although the task also ran %s', async (work) => {
  const { task, undo, tree } = setUp(PROJECT);
  const original = tree();
  const reply = await undo(await task(`seq 50 >>src/main.ts; seq 99 >src/new.ts; ${work}`));
  expect(listed(reply)).toEqual(['modified src/main.ts', 'added src/new.ts']);
  expect(tree()['src/main.ts']).toBe(original['src/main.ts']);
  expect(tree()['src/new.ts']).toBeUndefined();
});

test.each([5000, -3_600_000])(
  "a server's clock that is %i ms off changes no result",
  async (ms) => {
    const realNow = Date.now;
    vi.spyOn(Date, 'now').mockImplementation(() => realNow() + ms);
    onTestFinished(() => void vi.restoreAllMocks());
    const work = setUp({ '.gitignore': 'out/\n', 'out/report': DATA, 'a.txt': 'old\n' });
    await work.undo(await work.task('echo new > a.txt; echo new > b.txt; mv out/report report'));
    expect(work.sh('ls; cat a.txt')).toBe('a.txt\nout\nreport\nold');
  },
);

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
    const { task, undo, tree, objectsDir } = setUp();
    const id = await task('printf new >new');
    rmSync(join(objectsDir, hashOf('new')));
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
  const id = await task(`${work}; gzip data.csv`);
  await undo(id);
  sh(work);
  const { 'data.csv.gz': archive, ...mine } = tree();
  reopen();

  expect((await undo(id)).note).toContain('already undone');
  expect(tree()).toEqual({ ...mine, 'data.csv.gz': archive });
  expect(listed(await undo(id, { force: true }))).toEqual(['added data.csv.gz']);
  expect(tree()).toEqual(mine);
});
