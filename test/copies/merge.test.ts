import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createWitness } from '../git/fixture.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { commitAll, describeTree, LINES, openCopies, refusal, shell } from './fixture.js';

const CRLF = LINES.replaceAll('\n', '\r\n');
const edited = (text: string) => text.replace('one', 'ONE').replace('seven', 'SEVEN');

test.for(['a repository', 'a folder with none'])(
  'in %s, edits and new files follow a folder that the user moved',
  async (where) => {
    const { app, work, apply, read, has } = openCopies({ 'lib/a.js': LINES, 'lib/b.js': 'b' });
    if (where === 'a repository') commitAll(app);
    const [editing, adding] = [
      await work('sed -i s/one/ONE/ lib/a.js'),
      await work('echo c > lib/c.js'),
    ];
    shell(app, 'mv lib src; sed -i s/seven/SEVEN/ src/a.js');

    expect((await apply(editing.id)).files).toEqual([{ path: 'src/a.js', change: 'modified' }]);
    // Git asks before it moves a new file, unless merge.directoryRenames says otherwise.
    await expect(apply(adding.id)).rejects.toMatchObject(
      refusal('APPLY_CONFLICT', '"src/c.js": the task added it'),
    );
    await apply(adding.id, { resolutions: [{ path: 'src/c.js', use: 'task' }] });
    expect([read('src/a.js'), read('src/c.js'), has('lib')]).toEqual([edited(LINES), 'c\n', false]);
  },
);

test.for([
  [
    'merge=union',
    'echo "a merge=union" > .gitattributes',
    '',
    'echo task >> a',
    'echo user >> a',
    'user\ntask\n',
  ],
  [
    'autocrlf, where the task wrote LF',
    'git config core.autocrlf true',
    CRLF,
    `printf '${LINES.replace('one', 'ONE')}' > a`,
    'sed -i s/seven/SEVEN/ a',
    edited(CRLF),
  ],
  [
    'text=auto, on a file of CRLF',
    'echo "* text=auto" > .gitattributes',
    CRLF,
    'sed -i s/one/ONE/ a',
    'sed -i s/seven/SEVEN/ a',
    edited(CRLF),
  ],
  [
    'info/attributes',
    'mkdir -p .git/info; echo "/a merge=union" > .git/info/attributes',
    '',
    'echo task >> a',
    'echo user >> a',
    'user\ntask\n',
  ],
])('the merge obeys %s', async ([, arrange, start, task, user, merged]) => {
  const { app, work, apply, read } = openCopies({ 'repo/a': start! });
  const repo = join(app, 'repo');
  commitAll(repo);
  shell(repo, arrange!);
  const { id } = await work(task!, { path: 'repo' });
  shell(repo, user!);
  await apply(id);
  expect(read('repo/a')).toBe(merged);
});

test('the merge runs no driver or filter that the repository names, and takes any file name', async () => {
  const { program, hasRun } = createWitness();
  const names = ['a', '%b', '.GIT.txt', 'sub/.gitattributes', 'q"\\\n*é', 'a~HEAD'];
  const { app, work, apply, read } = openCopies({
    ...Object.fromEntries(names.map((name) => [name, LINES])),
    '.gitattributes': '* merge=mine filter=mine\n',
  });
  commitAll(app);
  shell(
    app,
    `for key in merge.mine.driver filter.mine.clean filter.mine.smudge; do git config $key ${program}; done`,
  );
  const withAll = (text: string) => Object.fromEntries(names.map((name) => [name, text]));
  const { id } = await work(withAll(LINES.replace('one', 'ONE')));
  writeFiles(app, withAll(LINES.replace('seven', 'SEVEN')));
  await apply(id);
  expect([names.map(read), hasRun()]).toEqual([names.map(() => edited(LINES)), false]);
});

function withDrafts() {
  const opened = openCopies({ '.gitignore': '*.db\n', a: LINES, old: 'old' });
  commitAll(opened.app);
  writeFiles(opened.app, {
    a: LINES.replace('one', 'mine'),
    draft: `${LINES}draft\n`,
    'app.db': 'rows',
  });
  return opened;
}

test.for([
  ['git clean -qfd', '"draft": the task deleted it'],
  ['git clean -qfX', '"app.db": the task deleted it'],
  ['git checkout -q .', '"a": the task took back'],
  ['git stash -q; sed -i s/six/6/ a', '"a": the task took back'],
  ['git stash -q; sed -i s/two/2/ a', '"a": the task took back'],
  ['rm a', '"a": the task deleted it'],
])("`%s` would drop the user's uncommitted work, which is a conflict", async ([line, said]) => {
  const { app, work, apply, has } = withDrafts();
  const before = describeTree(app);
  const { id } = await work(`${line}; touch new`);
  await expect(apply(id)).rejects.toMatchObject(refusal('APPLY_CONFLICT', said));
  expect(describeTree(app)).toBe(before);

  expect((await apply(id, { resolutions: [{ path: '', use: 'workdir' }] })).files).toEqual([
    { path: 'new', change: 'added' },
  ]);
  expect(has('draft')).toBe(true);
});

/** The user has added a line to `a`, and not committed it. */
function withAddedLine(arrange = ':') {
  const opened = openCopies({ a: LINES });
  commitAll(opened.app);
  shell(opened.app, `echo mine >> a; ${arrange}`);
  return opened;
}

const STAGED = 'git add a';
const POPPED = 'git stash -q; git stash pop -q';

test.for([
  [':', 'git checkout -q -- a; echo task >> a'],
  [':', 'git restore a; echo task >> a; git status'],
  [':', 'git stash -q; echo task >> a'],
  [':', 'git reset -q --hard; echo task >> a; git commit -qam Task'],
  [':', 'git checkout -q a; echo task >> a; git add a; git reset -q'],
  [':', 'git checkout -q a; echo task >> a; mv a b'],
  [':', 'git checkout -q a; seq 3000 >> a'],
  [STAGED, 'git reset -q --hard; echo task >> a'],
  [POPPED, 'git checkout -q a; echo task >> a'],
  [`${STAGED}; echo unstaged >> a`, 'git checkout -q a'],
  ['git checkout -q a; sed -i /two/d a', 'git checkout -q a; sed -i s/two/2/ a'],
  ['git checkout -q a; chmod +x a', 'git checkout -q a'],
  ['rm a', 'git checkout -q a; echo task >> a'],
  ['git rm -q --cached a; git commit -qm Gone', 'git clean -qf; echo task > a'],
])('after `%s` by the user, `%s` writes over uncommitted work', async ([arrange, line]) => {
  const { app, work, apply } = withAddedLine(arrange);
  const before = describeTree(app);
  const { id } = await work(line!);
  await expect(apply(id)).rejects.toMatchObject(refusal('APPLY_CONFLICT', 'in "a".'));
  await apply(id, { resolutions: [{ path: 'a', use: 'workdir' }] });
  expect(describeTree(app)).toBe(before);
});

const REWORK = 'sed -i s/mine/better/ a';

test.for([
  [':', `git status; ${REWORK}; git diff; git checkout -qb topic`],
  [':', `git commit -qam Draft; ${REWORK}`],
  [':', 'text=$(sed s/mine/better/ a); echo "$text" > a; git commit -qam Task'],
  [':', `${POPPED}; sed -i s/one/ONE/ a; echo task >> a; git commit -qam Task`],
  [STAGED, `git status; ${REWORK}`],
  [POPPED, `git status; ${REWORK}`],
  ['git rm -q --cached a; git commit -qm Gone', `${REWORK}; git add a`],
])('after `%s` by the user, `%s` is an edit', async ([arrange, line]) => {
  const { work, apply, read } = withAddedLine(arrange);
  const { id, cwd } = await work(line!);
  await apply(id);
  expect(read('a')).toBe(readFileSync(join(cwd, 'a'), 'utf8'));
});

test.for(['was discarded', 'is part of a repository', 'has a file that the user moved'])(
  'an edit is told from lines written over in a copy that %s',
  async (how) => {
    const root = scratch({ 'app/a': LINES });
    const { app, work, apply, discard, rested, read } = openCopies({}, {}, root);
    shell(how.includes('part') ? root : app, `git init -q; git add ${app}; git commit -qm First`);
    shell(app, 'echo mine >> a');
    const [over, edit] = [await work('git checkout -q a; echo task >> a'), await work(REWORK)];
    if (how.includes('discarded')) await Promise.all([discard(over.id), discard(edit.id)]);
    await rested();
    const path = how.includes('moved') ? 'b' : 'a';
    if (path === 'b') shell(app, 'mv a b');
    await expect(apply(over.id, { force: true })).rejects.toMatchObject(
      refusal('APPLY_CONFLICT', `in "${path}".`),
    );
    await apply(edit.id, { force: true });
    expect(read(path)).toBe(`${LINES}better\n`);
  },
);

test.for(['rm -r notes; echo x > notes', 'rm notes/draft; mkdir notes/draft; touch notes/draft/x'])(
  'a draft that is kept does not give way to what `%s` put in its place',
  async (line) => {
    const { app, work, apply } = withDrafts();
    writeFiles(app, { 'notes/draft': 'mine' });
    const before = describeTree(app);
    const { id } = await work(line);
    await apply(id, { resolutions: [{ path: 'notes/draft', use: 'workdir' }] });
    expect(describeTree(app)).toBe(before);
  },
);

test('a move does not hide that a change was taken back', async () => {
  const { work, apply } = withDrafts();
  const { id } = await work('git checkout -q a; mv a b');
  await expect(apply(id)).rejects.toMatchObject(refusal('APPLY_CONFLICT', 'in "a".'));
});

test.for(['sed -i s/one/ONE/ a', 'mv a b'])(
  'a deleted draft is not taken for moved because it is like a file of `%s`',
  async (line) => {
    const { app, work, apply } = openCopies({ a: LINES });
    commitAll(app);
    writeFiles(app, { draft: `${LINES}idea\n` });
    const { id } = await work(`git clean -qfd; ${line}`);
    await expect(apply(id)).rejects.toMatchObject(refusal('APPLY_CONFLICT', 'in "draft".'));
  },
);

test.for([
  'sed -i s/mine/better/ a',
  'mv a b; sed -i s/two/2/ b',
  'echo more >> draft',
  'mv draft final',
  'mv draft final; echo more >> final',
  'rm old',
])('`%s` drops nothing uncommitted', async (line) => {
  const { work, apply } = withDrafts();
  expect(await apply((await work(line)).id)).toMatchObject({ applied: true, complete: true });
});

test('to bring back a file that the user deleted is a conflict', async () => {
  const { app, work, apply, has } = withDrafts();
  shell(app, 'rm old');
  const { id } = await work('git checkout -q old');
  await expect(apply(id)).rejects.toMatchObject(refusal('APPLY_CONFLICT', '"old": the task took'));
  await apply(id, { resolutions: [{ path: 'old', use: 'workdir' }] });
  expect(has('old')).toBe(false);
});

test("the user's new denied files do not follow a folder that the task moved", async () => {
  const { app, work, apply } = openCopies({ 'lib/a': LINES });
  commitAll(app);
  shell(app, 'git config merge.directoryRenames true');
  const { id } = await work('mv lib src');
  writeFiles(app, { 'lib/a.pem': 'made-up', 'lib/secret': 'made-up too', 'lib/b': 'b' });
  const filters = { allow_hidden: false, default_deny: true, extra_deny_globs: ['lib/secret'] };
  await apply(id, { filters });
  expect(shell(app, 'echo lib/* src/*')).toBe('lib/a.pem lib/secret src/a src/b\n');
});

test('a task may take back what its own earlier apply brought', async () => {
  const { app, work, apply } = withDrafts();
  const before = describeTree(app);
  const { id } = await work('echo x > x; echo more >> old');
  await apply(id);
  await work('rm x; git checkout -q old', { continue_from_task_id: id });
  await apply(id);
  expect(describeTree(app)).toBe(before);
});

test.for(['sed -i s/six/6/ a', 'rm a'])(
  'once the user has committed an apply, `%s` in the same copy is no conflict',
  async (line) => {
    const { app, work, apply } = openCopies({ a: LINES });
    commitAll(app);
    const { id } = await work('sed -i s/one/ONE/ a');
    await apply(id);
    shell(app, 'git commit -qam Applied');
    await work(line, { continue_from_task_id: id });
    expect((await apply(id)).files).toMatchObject([{ path: 'a' }]);
  },
);

test('resolutions settle each conflict in the same call, and one that fits none changes nothing', async () => {
  const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  const sides = (word: string) => ({ a: word, b: word, c: utf16(`${word}\r\n`), '.hidden': word });
  const { app, work, apply, read } = openCopies({ ...sides('base'), 'sub/x': 'x' });
  const { id, cwd } = await work(sides('task'));
  shell(cwd, 'rm -r sub; echo file > sub');
  writeFiles(app, { ...sides('user'), 'sub/mine': '' });
  const before = describeTree(app);
  const resolutions = [
    { path: 'a', use: 'task' },
    { path: './c', content: 'both\n' },
    { path: 'sub', use: 'task' },
  ];
  const settle = (...more) => apply(id, { resolutions: [...resolutions, ...more] });

  await expect(settle({ path: '', use: 'task' })).rejects.toMatchObject(
    refusal('APPLY_CONFLICT', 'in 1 hidden path'),
  );
  for (const wrong of [
    { path: '.hidden', use: 'task' },
    { path: 'z', use: 'task' },
    { path: 'b' },
    { path: 'a', use: 'workdir' },
  ]) {
    await expect(settle(wrong, { path: '', use: 'workdir' })).rejects.toMatchObject(
      refusal('INVALID_REQUEST'),
    );
  }
  expect(describeTree(app)).toBe(before);
  await settle({ path: '', use: 'workdir' });
  expect(['a', 'b', '.hidden', 'sub'].map(read)).toEqual(['task', 'user', 'user', 'file\n']);
  expect(readFileSync(join(app, 'c'))).toEqual(utf16('both\r\n'));
});

test('a conflict withholds what the diff withholds', async () => {
  const { app, work, apply, diff } = openCopies({ '.pgpass': 'made-up password\n' });
  const { id } = await work('mv .pgpass pgpass.conf');
  writeFiles(app, { 'pgpass.conf': 'other\n' });
  const { message } = await apply(id).catch((error) => error);
  expect(message).toContain('"pgpass.conf": both changed');
  expect(message + JSON.stringify(await diff(id))).not.toContain('password');
});
