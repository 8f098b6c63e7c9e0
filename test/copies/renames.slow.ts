// The kinds of rename that git's own merge tests cover. Each runs both ways round, against `git merge`.
import { cpSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { commitAll, describeTree, openCopies, refusal, shell } from './fixture.js';

const textOf = (name: string) =>
  Array.from({ length: 12 }, (_, line) => `${name} has this as its line ${line}\n`).join('');

const FILES = {
  ...Object.fromEntries(['a', 'm', 'one/x', 'two/y'].map((name) => [name, textOf(name)])),
  tiny: 'tiny\n',
  empty: '',
};

const edit = (path: string, line: number, word = 'ours') => `sed -i ${line}s/has/${word}/ ${path}`;
const theirs = (path: string, line: number) => edit(path, line, 'theirs');
/** A file takes the name of a folder. */
const over = (folder: string, file: string) => `mv ${file} t; rm -r ${folder}; mv t ${folder}`;

const CASES = [
  ['an edit follows a rename', `mv a b; ${edit('b', 1)}`, theirs('a', 9)],
  ['edits clash across a rename', `mv a b; ${edit('b', 5)}; mv m n`, theirs('a', 5)],
  ['one rename, with clashing edits', `mv a b; ${edit('b', 5)}`, `mv a b; ${theirs('b', 5)}`],
  ['one rename, with edits apart', `mv a b; ${edit('b', 1)}`, `mv a b; ${theirs('b', 9)}`],
  ['two names for one file', 'mv a b', 'mv a c'],
  ['one name for two files', 'mv a b', 'mv m b'],
  ['the same edit, with a rename', `mv a b; ${edit('b', 5)}`, edit('a', 5)],
  ['a rename and a deletion', 'mv a b', 'rm a'],
  ['a deletion and an edit elsewhere', 'rm m', edit('a', 5)],
  ['a deletion and an edit', 'rm m', edit('m', 5)],
  ['a new file at the old name', 'mv a b', 'mv a b; echo other > a'],
  ['a rename and a duplicate', 'mv a b', 'cp a b'],
  ['a rename and an unrelated file', `mv a b; ${edit('b', 1)}`, 'echo new > z'],
  ['a rename and a rewrite', 'mv tiny b', 'echo rewritten > tiny'],
  ['a renamed empty file is not followed', 'mv empty b', 'echo filled > empty'],
  [
    'a file takes the name of a folder that both removed',
    over('two', 'a'),
    `rm -r two; ${edit('a', 9)}`,
  ],
  [
    'the same, with clashing edits',
    `${over('two', 'a')}; ${edit('two', 5)}`,
    `rm -r two; ${theirs('a', 5)}`,
  ],
  ['the folder is still in use', over('two', 'a'), `${edit('a', 9)}; ${edit('two/y', 1)}`],
  [
    'the same, and the edits clash',
    `${over('two', 'a')}; ${edit('two', 5)}`,
    `${theirs('a', 5)}; ${edit('two/y', 1)}`,
  ],
  [
    'both ends of a rename are in the way',
    'mv one/x b; rmdir one',
    'rm -r one; touch one; mkdir b; touch b/z',
  ],
  [
    "each file takes the name of the other's folder",
    `${over('one', 'two/y')}; rmdir two`,
    `${over('two', 'one/x')}; rmdir one`,
  ],
  [
    'two names, each a new folder of the other side',
    'mv a b; mkdir c; touch c/z',
    'mv a c; mkdir b; touch b/z',
  ],
  ['two names, each of a folder that goes', over('one', 'a'), over('two', 'a')],
  [
    'a file takes the name of its own folder',
    `${over('one', 'one/x')}; ${edit('one', 1)}`,
    'touch z',
  ],
  ['a folder becomes a file, or nothing', 'rm -r one; echo file > one', 'rm -r one'],
] as const;

const COMMIT = '\ngit add -A; git commit -qm Step\n';
const namesIn = (folder: string) => shell(folder, 'find * -type f | sort').trim().split('\n');
const contentOf = (folder: string) =>
  shell(folder, 'find * -type f | sort | xargs git hash-object');

test.for(
  CASES.flatMap(([name, first, second]) => [
    { name, user: first, task: second },
    { name: `${name}, the other way round`, user: second, task: first },
  ]),
)('$name', async ({ user, task }) => {
  const { app, work, apply } = openCopies(FILES);
  commitAll(app);
  const oracle = scratch();
  cpSync(app, oracle, { recursive: true });
  shell(oracle, `git checkout -qb task; ${task} ${COMMIT} git checkout -q main; ${user} ${COMMIT}`);
  const isClean = shell(oracle, 'git merge -q task >/dev/null 2>&1 || echo conflict') === '';

  const { id } = await work(task);
  shell(app, user + COMMIT);
  if (!isClean) {
    const before = describeTree(app);
    await expect(apply(id)).rejects.toMatchObject(refusal('APPLY_CONFLICT'));
    return expect(describeTree(app)).toBe(before);
  }

  const written = shell(oracle, 'git diff --name-only ORIG_HEAD').split('\n');
  const unchanged = namesIn(oracle).filter((name) => !written.includes(name));
  const times = () => unchanged.map((name) => statSync(join(app, name)).ctimeMs);
  const before = times();
  await apply(id);
  expect([namesIn(app), contentOf(app), times()]).toEqual([
    namesIn(oracle),
    contentOf(oracle),
    before,
  ]);
});
