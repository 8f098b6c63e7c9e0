import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { listed, setUp } from './fixture.js';

const DATA = 'id,name\n1,the only copy\n'.repeat(200);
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

test('a task that edits code and rebuilds its output is undone in one call', async () => {
  const work = setUp({
    '.gitignore': 'dist/\nnode_modules/\n',
    'a.ts': 'old\n',
    'dist/a.js': 'old\n',
    'node_modules/x/index.js': 'one\n',
  });
  const rebuild =
    'rm -r dist node_modules; mkdir -p dist node_modules/y; echo two > node_modules/y/i.js';
  const id = await work.task(
    `echo new > a.ts; echo added here > b.ts; ${rebuild}; cp a.ts dist/a.js`,
  );
  expect(listed(await work.undo(id))).toEqual(['modified a.ts', 'added b.ts']);
  expect([read(work.root, 'a.ts'), existsSync(join(work.root, 'b.ts'))]).toEqual(['old\n', false]);
});

test('a dotfile is restored and counted, but neither named nor shown', async () => {
  const work = setUp(
    { '.github/workflows/ci.yml': 'good\n' },
    { filters: { allow_hidden: false } },
  );
  const before = work.tree();
  const id = await work.task('echo broken > .github/workflows/ci.yml');
  for (const reply of [await work.diff(id), await work.undo(id)]) {
    expect(reply).toMatchObject({ files: [], hidden_files: 1, complete: true });
    expect(JSON.stringify(reply)).not.toMatch(/github|ci\.yml|broken|good/);
  }
  expect(work.tree()).toEqual(before);
});

test('a change to a denied file is noticed, though the file is never copied', async () => {
  const work = setUp({ '.env': 'SECRET=1\n' });
  const id = await work.task('echo SECRET=2 > .env');
  expect(await work.undo(id)).toMatchObject({ undone: false, complete: false });
  expect(work.sh(`grep -rl SECRET '${work.stateDir}' || true`)).toBe('');
});

test.each([
  'echo broken > config.json; echo config.json >> .gitignore',
  'seq 2000 >> config.json',
  "echo broken > config.json; echo '*' > .gitignore",
  "echo broken > $(printf 'caf\\351.txt')",
])('what the first snapshot holds is restored after `%s`', async (script) => {
  const work = setUp(
    { 'config.json': '{}\n', '.gitignore': '' },
    { limits: { maxFileBytes: 2000 } },
  );
  work.sh("echo good > $(printf 'caf\\351.txt')");
  const contents = () => work.sh('cat config.json .gitignore caf*');
  const before = contents();
  expect(await work.undo(await work.task(script))).toMatchObject({ undone: true, complete: true });
  expect(contents()).toBe(before);
});

test.each([
  [
    'in a repository inside an ignored folder',
    'echo /api/ > .gitignore; git -C api init -q',
    'api',
  ],
  ['tracked, though a rule ignores it', "git add -f api/a.txt; echo '*.txt' > .gitignore", ''],
])('a file that is %s is covered', async (_, prepare, taskPath) => {
  const work = setUp({ 'api/a.txt': 'good\n' });
  work.sh(`git init -q; ${prepare}`);
  expect(listed(await work.undo(await work.task('echo bad > api/a.txt', taskPath)))).toEqual([
    'modified api/a.txt',
  ]);
  expect(read(work.root, 'api/a.txt')).toBe('good\n');
});

test('.git/info/exclude ignores as it does for git', async () => {
  const work = setUp({ 'local.log': 'one\n' });
  work.sh('git init -q; mkdir -p .git/info; echo local.log > .git/info/exclude');
  expect(await work.diff(await work.task('echo two > local.log'))).toMatchObject({
    files: [],
    complete: false,
  });
});

describe('past the limit on the total size', () => {
  const limits = { maxTotalBytes: 10_000 };
  const MAKE_LARGE = 'for n in 1 2 3 4 5 6; do seq $n 1000 > large$n; done';

  test('the largest files are left out, and the task says so before it has done anything', async () => {
    const work = setUp({ 'thesis.md': 'words\n' }, { limits });
    work.sh(MAKE_LARGE);
    expect(await work.capture('agt_1', 'before')).toMatchObject({ coverage: 'partial' });
    expect(work.view('agt_1')?.reason).toContain('leaves out 4 paths');
    work.sh('rm thesis.md');
    await work.capture('agt_1', 'after');
    await work.undo('agt_1');
    expect(read(work.root, 'thesis.md')).toBe('words\n');
  });

  test('a task that writes too much still gets its small files back', async () => {
    const work = setUp({ 'thesis.md': 'words\n' }, { limits });
    await work.undo(await work.task(`${MAKE_LARGE}; rm thesis.md`));
    expect(read(work.root, 'thesis.md')).toBe('words\n');
  });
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

test('what the user saved during a task comes back with redo, and the reply says that it can', async () => {
  const work = setUp();
  const id = await work.task('echo mine > notes.txt');
  expect((await work.undo(id)).note).toContain('redo: true');
  work.reopen();
  expect(await work.undo(id, { redo: true })).toMatchObject({ redone: true, undone: false });
  expect(read(work.root, 'notes.txt')).toBe('mine\n');
});

test('a repeated undo leaves alone what the user did after the first', async () => {
  const work = setUp({ 'a.txt': 'old\n' });
  const id = await work.task('echo new > a.txt; echo new > b.txt');
  await work.undo(id);
  work.sh('echo new > a.txt; echo new > b.txt');
  const theirs = work.tree();
  work.reopen();
  expect((await work.undo(id)).note).toContain('already undone');
  expect(work.tree()).toEqual(theirs);
});
