import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch, writeFiles } from '../support/scratch.js';
import { commitAll, describeTree, openCopies, shell } from './fixture.js';

const FILES = ['lib/a.js', 'lib/b.js', 'lib/deep/c.js', 'doc/d.md', 'NEWS', 'run.bat', 'lock'];
const NAMES = [...FILES, 'src/a.js', 'lib/new.js', 'doc/new.md', 'top', 'lib/deep'];
const ATTRIBUTES = 'NEWS merge=union\n*.bat text eol=crlf\nlock -merge\n';
const textOf = (name: string) =>
  Array.from(
    { length: 12 },
    (_, line) => `${name} has this as its line ${line}${name.endsWith('.bat') ? '\r' : ''}\n`,
  ).join('');

const file = fc.constantFrom(...FILES);
const name = fc.constantFrom(...NAMES);
/** One line of shell each. Where its file is missing or in the way, it does nothing. */
const operation = (who: string) =>
  fc.oneof(
    {
      weight: 5,
      arbitrary: fc
        .tuple(file, fc.integer({ min: 1, max: 12 }))
        .map(([path, line]) => `sed -i '${line}s/has/${who}/' ${path}`),
    },
    {
      weight: 2,
      arbitrary: fc.constantFrom(`echo ${who} >> NEWS`, `sed -i '1s/has/${who}/' NEWS`),
    },
    {
      weight: 2,
      arbitrary: fc
        .tuple(file, name)
        // Under a name without `eol=crlf`, git would commit other bytes than were there.
        .map(([from, to]) => [from, from.endsWith('.bat') ? `${to}.bat` : to])
        .map(
          ([from, to]) =>
            `[ -f ${from} ] && [ ! -e ${to} ] && mkdir -p $(dirname ${to}) && mv ${from} ${to}`,
        ),
    },
    {
      weight: 2,
      arbitrary: fc
        .constantFrom('lib src', 'doc manual', 'lib/deep deep', 'lib core')
        .map((pair) => `mv -T ${pair}`),
    },
    {
      weight: 2,
      arbitrary: name.map((path) => `[ ! -e ${path} ] && seq -f '${who} ${path} %g' 9 > ${path}`),
    },
    { weight: 1, arbitrary: file.map((path) => `rm ${path}`) },
    { weight: 1, arbitrary: fc.constant('rm -f NEWS top */new.* lib/b.js') },
    { weight: 1, arbitrary: file.map((path) => `chmod +x ${path}`) },
    {
      weight: 1,
      arbitrary: fc.constantFrom(`rm -rf lib/deep && echo ${who} > lib/deep`, `ln -s ${who} top`),
    },
  );
const script = (who: string, minLength: number) =>
  fc
    .array(operation(who), { minLength, maxLength: 3 })
    .map((lines) => lines.map((line) => `{ ${line}; } || :\n`).join(''));

const scenario = fc.record({
  dirty: script('draft', 0),
  task: script('task', 1),
  user: script('user', 1),
  commitsMeanwhile: fc.boolean(),
  directoryRenames: fc.constantFrom('conflict', 'true'),
});

/** Content is compared as git would commit it: apply converts no line endings that it did not merge. */
const filesIn = (folder: string) =>
  shell(
    folder,
    "find . -name .git -prune -o -type l -printf '%p %l\\n' -o -type f -printf '%p %m ' -exec git hash-object {} \\; | sort",
  );
/** Which of `FILES` are there, under any name. */
const firstFilesIn = (folder: string) =>
  shell(folder, "grep -rh --exclude-dir=.git 'its line 0' . | cut -d' ' -f1").split('\n');
const COMMIT = 'git add -A; git commit -q --allow-empty -m Step\n';

test('apply agrees with git merge on random scripts, apart from the rule on uncommitted work', async () => {
  const { app, work, apply, undo } = openCopies({});
  const oracles = scratch();
  const verdicts: Record<string, number> = {};
  let runs = 0;

  const property = fc.asyncProperty(scenario, async ({ dirty, task, user, ...more }) => {
    const path = `run${runs++}`;
    const [project, oracle] = [join(app, path), join(oracles, path)];
    mkdirSync(project);
    writeFiles(project, {
      ...Object.fromEntries(FILES.map((each) => [each, textOf(each)])),
      '.gitattributes': ATTRIBUTES,
    });
    commitAll(project);
    shell(project, `git config merge.directoryRenames ${more.directoryRenames}\n${dirty}`);

    // To git, the user's uncommitted work is one more commit, which both sides start from.
    cpSync(project, oracle, { recursive: true, verbatimSymlinks: true });
    const status = shell(
      oracle,
      `${COMMIT} git checkout -qb task; ${task} ${COMMIT} git checkout -q main; ${user} ${COMMIT}
      git merge -q task >/dev/null 2>&1 && echo merged || echo conflict`,
    ).trim();

    const { id, cwd } = await work(task, { path });
    shell(project, user + (more.commitsMeanwhile ? COMMIT : ''));
    const before = describeTree(project);
    let refusal = await apply(id).then(
      () => undefined,
      (error) => error,
    );
    const isDrop = status === 'merged' && refusal !== undefined;
    if (refusal) {
      expect(refusal.code, refusal.message).toBe('APPLY_CONFLICT');
      expect(describeTree(project)).toBe(before);
    }
    if (isDrop) {
      // Only work that was never committed may be the reason, and the task's side is then git's result.
      expect(more.commitsMeanwhile, refusal.message).toBe(false);
      for (const line of refusal.message.split('\n').filter((each) => each.startsWith('"'))) {
        expect(line).toMatch(/no commit has|has not committed/);
      }
      await apply(id, { resolutions: [{ path, use: 'task' }] });
      refusal = undefined;
    }

    const verdict = isDrop ? 'uncommitted' : status;
    verdicts[verdict] = (verdicts[verdict] ?? 0) + 1;
    expect(refusal ? 'conflict' : 'merged').toBe(status);
    if (refusal) {
      const [use, own] = [runs % 2 ? 'task' : 'workdir', firstFilesIn(project)];
      await apply(id, { resolutions: [{ path, use }] });
      // No file is doubled, and the workdir's side loses none that both sides have.
      const settled = firstFilesIn(project);
      expect(settled).toEqual([...new Set(settled)]);
      const inBoth = firstFilesIn(cwd).filter((each) => own.includes(each));
      if (use === 'workdir') expect(settled).toEqual(expect.arrayContaining(inBoth));
    } else expect(filesIn(project)).toBe(filesIn(oracle));
    await undo(id);
    expect(describeTree(project)).toBe(before);
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 26),
    numRuns: Number(process.env.RUNS ?? 120),
    endOnFailure: true,
  });
  expect(Object.keys(verdicts).sort()).toEqual(['conflict', 'merged', 'uncommitted']);
}, 600_000);
