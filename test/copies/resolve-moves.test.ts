// A moved file has two names, and a resolution settles the move as a whole.
import { expect, test } from 'vitest';
import { commitAll, describeTree, openCopies, refusal, shell } from './fixture.js';

const textOf = (name: string) =>
  Array.from({ length: 12 }, (_, line) => `${name} has this as its line ${line}\n`).join('');
const FILES = { a: textOf('a'), 'lib/x': textOf('x'), '.gitignore': '*.log\n' };
const edit = (path: string, word: string) => `sed -i 5s/has/${word}/ ${path}`;

/** Each file, with the word that its fifth line has. */
const list = (app: string) =>
  shell(
    app,
    `find * -type f | sort | xargs awk 'FNR == 5 { print FILENAME ":" $2 }' | xargs`,
  ).trim();

/** `path` is in conflict, and `withTask` is the result if the task wins there. */
const CASES = [
  {
    name: 'a rename and clashing edits',
    task: `mv a b; ${edit('b', 'task')}`,
    user: edit('a', 'user'),
    path: 'b',
    withTask: 'b:task lib/x:has',
  },
  {
    name: "the user's rename and clashing edits",
    task: edit('a', 'task'),
    user: `mv a b; ${edit('b', 'user')}`,
    path: 'b',
    withTask: 'b:task lib/x:has',
  },
  {
    name: "two names, settled at the task's",
    task: 'mv a c',
    user: 'mv a b',
    path: 'c',
    withTask: 'c:has lib/x:has',
  },
  {
    name: "two names, settled at the workdir's",
    task: 'mv a c',
    user: 'mv a b',
    path: 'b',
    withTask: 'c:has lib/x:has',
    withContent: 'b:both lib/x:has',
  },
  {
    name: "a rename and the user's deletion",
    task: 'mv a b',
    user: 'rm a',
    path: 'b',
    withTask: 'b:has lib/x:has',
  },
  {
    name: "a deletion and the user's rename",
    task: 'rm a',
    user: 'mv a b',
    path: 'b',
    withTask: 'lib/x:has',
    withContent: 'b:both lib/x:has',
  },
  {
    name: "a rename onto the user's new file",
    task: 'mv a b',
    user: 'seq -f "%g user" 9 > b',
    path: 'b',
    withTask: 'b:has lib/x:has',
  },
  {
    name: 'a rename over a file that the user edited',
    task: 'mv a lib/x',
    user: edit('lib/x', 'user'),
    path: 'lib/x',
    withTask: 'lib/x:has',
  },
  {
    name: 'a rename into a folder that the user moved',
    task: 'mv a lib/b',
    user: 'mv lib src',
    path: 'src/b',
    withTask: 'src/b:has src/x:has',
  },
  {
    name: "the user's new file in a folder that the task moved",
    task: 'mv lib src',
    user: 'seq -f "%g user" 9 > lib/new',
    path: 'src/new',
    withTask: 'a:has src/new:user src/x:has',
    withWorkdir: 'a:has lib/new:user src/x:has',
  },
  {
    name: "the user's rename and edit in a folder that the task moved",
    task: 'mv lib src',
    user: `mv a lib/b; ${edit('lib/b', 'user')}`,
    path: 'src/b',
    withTask: 'src/b:user src/x:has',
    withWorkdir: 'lib/b:user src/x:has',
  },
  {
    name: 'a rename over a draft',
    before: 'seq -f "%g user" 9 > draft',
    task: 'mv a draft',
    user: ':',
    path: 'draft',
    withTask: 'draft:has lib/x:has',
  },
  {
    name: 'two names for a folder',
    task: 'mv lib core',
    user: 'mv lib src',
    path: 'core/x',
    withTask: 'a:has core/x:has',
  },
  {
    name: "a rename into a folder where the user's file is",
    task: 'mkdir b; mv a b/a',
    user: 'seq -f "%g user" 9 > b',
    path: 'b',
    withTask: 'b/a:has lib/x:has',
    withContent: 'a:has b:both lib/x:has',
  },
  {
    name: 'a rename whose old name becomes a folder',
    task: 'mv a b; mkdir a; seq -f "%g task" 9 > a/new',
    user: 'seq -f "%g user" 9 > b',
    path: 'b',
    withTask: 'a/new:task b:has lib/x:has',
  },
  {
    name: 'a rename of an ignored file',
    before: 'mv a a.log; git commit -qam Ignored',
    task: 'mv a.log b.log',
    user: edit('a.log', 'user'),
    path: 'a.log',
    withTask: 'b.log:has lib/x:has',
    withContent: 'a.log:both lib/x:has',
  },
  {
    name: 'a rename that takes a change back',
    before: edit('a', 'user'),
    task: 'git checkout -q a; mv a b',
    user: ':',
    path: 'a',
    withTask: 'b:has lib/x:has',
    withContent: 'a:both lib/x:has',
  },
];

test.for(CASES)('$name', async ({ before = ':', task, user, path, withTask, ...more }) => {
  const { app, work, apply, undo } = openCopies(FILES);
  commitAll(app);
  shell(app, before);
  const { id } = await work(task);
  shell(app, user);
  const own = describeTree(app);
  await expect(apply(id)).rejects.toMatchObject(refusal('APPLY_CONFLICT', `"${path}": `));

  const content = textOf('a').replaceAll('has', 'both');
  const withContent =
    more.withContent ?? withTask.replace(new RegExp(`${path}:\\w+`), `${path}:both`);
  for (const [choice, result] of [
    [{ use: 'task' }, withTask],
    [{ content }, withContent],
  ] as const) {
    await apply(id, { resolutions: [{ path, ...choice }] });
    expect(list(app)).toBe(result);
    expect(shell(app, 'find * -type d -empty')).toBe('');
    await undo(id);
  }
  await apply(id, { resolutions: [{ path, use: 'workdir' }] });
  if (more.withWorkdir) expect(list(app)).toBe(more.withWorkdir);
  else expect(describeTree(app)).toBe(own);
});

test('of two names, both stay if each is chosen', async () => {
  const { app, work, apply } = openCopies(FILES);
  const { id } = await work('mv a c');
  shell(app, 'mv a b');
  await expect(apply(id)).rejects.toMatchObject(refusal('APPLY_CONFLICT', 'moves "b" to "c"'));
  const resolutions = [
    { path: 'b', use: 'workdir' },
    { path: 'c', use: 'task' },
  ];
  await apply(id, { resolutions });
  expect(list(app)).toBe('b:has c:has lib/x:has');
});

test('a moved folder on which git itself may die is a conflict that can be settled', async () => {
  const { app, work, apply } = openCopies({ ...FILES, 'lib/deep/y': textOf('y') });
  const { id } = await work('mv lib core');
  shell(app, 'rm -r lib/deep; seq -f "%g user" 9 > lib/deep');
  await expect(apply(id)).rejects.toMatchObject(refusal('APPLY_CONFLICT', '"core/deep/y"'));
  await apply(id, { resolutions: [{ path: '', use: 'workdir' }] });
  expect(list(app)).toBe('a:has core/x:has lib/deep:user');
});
