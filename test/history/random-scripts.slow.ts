import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkPath } from '../../files/check-path.js';
import { statEntry } from '../../files/open.js';
import * as files from '../../files/operations.js';
import { revisionOf } from '../../files/revision.js';
import { recordWrite } from '../../history/record-write.js';
import { readAttributes } from '../../linux/xattr.js';
import { readTree, setUp, WEEK_MS } from './fixture.js';

const FILTERED = ['.hidden', '.github/ci.yml', '.env', 'server.pem'];
const OTHERS = ['a.txt', 'b.txt', 'src/c.txt', 'data.csv', 'out/part', 'large.bin'];
const NEW_NAMES = ['new.txt', 'src/new.txt', 'new.csv', '.new', 'out/new'];
const MAX_BYTES = 150_000;

const contentOf = (path: string) =>
  `content of ${Buffer.from(path).toString('hex')}\n`.repeat(path === 'large.bin' ? 6000 : 1);
const FILES = {
  ...Object.fromEntries([...FILTERED, ...OTHERS].map((path) => [path, contentOf(path)])),
  'src/node_modules/x': 'installed',
  '.gitignore': '*.csv\nout/\nnode_modules\n',
};

const file = fc.constantFrom(...FILTERED, ...OTHERS, ...NEW_NAMES);
const folder = fc.constantFrom('src', 'out', '.github');
const visible = fc.constantFrom(...OTHERS);
const line = (parts: TemplateStringsArray, ...words: fc.Arbitrary<string>[]) =>
  fc.tuple(...words).map((chosen) => String.raw(parts, ...chosen));

/** No line copies a filtered file, since a visible copy is there for any tool to read. */
const operation = fc.oneof(
  line`mv ${file} ${file}`,
  line`mv ${folder} moved`,
  line`cp ${visible} ${file}`,
  line`gzip ${file}`,
  line`tar czf all.tgz --remove-files ${folder} ${file}`,
  line`echo more >> ${file}`,
  line`seq 200 > ${file}`,
  line`chmod ${fc.constantFrom('600', '755')} ${file}`,
  line`chmod ${fc.constantFrom('711', '750')} ${fc.constantFrom('.', 'src')}`,
  line`python3 -c 'import os; os.setxattr("${fc.oneof(file, folder)}", "user.a", os.urandom(4))'`,
  line`ln -sf ${visible} ${file}`,
  line`ln -f ${visible} ${file}`,
  line`rm -r ${fc.oneof(file, folder)}`,
  line`echo ${file} >> .gitignore`,
  fc.constantFrom(': > .gitignore', 'git clean -xfdq', 'git reset -q --hard', 'rm -rf .git'),
  fc.constantFrom(
    'git commit -qam more',
    'git add a.txt',
    'git gc -q --prune=now',
    'git checkout -qb side',
  ),
);

const fileTool = fc.record({
  tool: fc.constantFrom('delete', 'replace', 'move', 'create'),
  path: visible,
  other: fc.constantFrom('new.txt', 'src/new.txt', 'new.csv'),
});

const round = fc.record({
  work: fc.oneof(
    { weight: 4, arbitrary: fc.array(operation, { minLength: 1, maxLength: 4 }) },
    fileTool,
  ),
  request: fc.record({ force: fc.boolean(), include_ignored: fc.boolean() }),
  /** How far the clock jumps after the undo. */
  weeks: fc.constantFrom(0, 0.9, 3, -3),
  endsUndone: fc.boolean(),
});

type Fixture = ReturnType<typeof setUp>;

async function useFileTool({ history, workdir, log }: Fixture, { tool, path, other }) {
  const revision = () => revisionOf(statEntry(workdir, checkPath(workdir, path))!);
  const bytes = Buffer.from(`written by ${tool}\n`);
  const { signal } = new AbortController();
  const [write, work] = {
    delete: [{ paths: [path] }, () => files.deleteFile(workdir, path, revision(), log)],
    replace: [
      { paths: [path] },
      () => files.replaceFile(workdir, path, revision(), log, () => ({ bytes })),
    ],
    create: [{ paths: [other] }, () => files.createFile(workdir, other, bytes, log)],
    move: [
      { paths: [], moved: [path, other] },
      () => files.movePath(workdir, { from: path, to: other, maxEntries: 99 }, log, signal),
    ],
  }[tool];
  const recording = recordWrite(history(), workdir, { label: tool, ...write }, async () => work());
  return (await recording.catch(() => undefined))?.change_id;
}

/** Every file, and what git says of the repository. Objects that nothing refers to may stay. */
function stateOf({ root, sh }: Fixture) {
  const tree = Object.entries(readTree(root)).filter(([path]) => !/(^|\/)\.git\//.test(path));
  const marked = ['', ...tree.filter(([, state]) => !state.startsWith('12')).map(([path]) => path)];
  const git =
    '{ git for-each-ref; git symbolic-ref HEAD; git ls-files -s; git fsck --no-dangling; } 2>&1';
  return {
    files: Object.fromEntries(
      tree.map(([path, state]) => [path, createHash('sha1').update(state).digest('hex')]),
    ),
    mode: statSync(root).mode,
    attributes: marked.sort().map((path) => readAttributes(join(root, path))),
    git: sh(`if [ -d .git ]; then ${git} || true; fi`),
  };
}

test('after any work, undo loses nothing, is complete only if it is, and shows nothing filtered', async () => {
  onTestFinished(() => void vi.restoreAllMocks());
  const realNow = Date.now;
  const property = fc.asyncProperty(
    fc.array(round, { minLength: 1, maxLength: 3 }),
    async (rounds) => {
      const limits = { maxBytes: MAX_BYTES, maxIgnoredBytes: MAX_BYTES };
      const fixture = setUp(FILES, { filters: { allow_hidden: false }, limits });
      fixture.sh(
        'git init -q --template=; git add a.txt src/c.txt .hidden; git commit -qm one; git add b.txt',
      );
      let jump = 0;
      vi.spyOn(Date, 'now').mockImplementation(() => realNow() + jump);
      const replies: unknown[] = [];

      for (const { work, request, weeks, endsUndone } of rounds) {
        const before = stateOf(fixture);
        const id = Array.isArray(work)
          ? await fixture.task(
              work.map((each) => `{ ${each}; } >/dev/null 2>&1 || true`).join('\n'),
            )
          : await useFileTool(fixture, work);
        const after = stateOf(fixture);
        if (!id) {
          expect(after, 'a write with no change id changed nothing').toEqual(before);
          continue;
        }

        const refusal = (error) => ({ code: error.code, message: error.message });
        const rehearsal = await fixture.undo(id, { ...request, dry_run: true }).catch(refusal);
        expect(stateOf(fixture), 'a dry run changes nothing').toEqual(after);
        const undo = await fixture.undo(id, request).catch(refusal);
        replies.push(await fixture.diff(id), fixture.view(id), rehearsal, undo);
        const same = { dry_run: 0, undone: 0, change_id: 0 };
        expect({ ...rehearsal, ...same }, 'a dry run tells the truth').toEqual({
          ...undo,
          ...same,
        });
        if ('code' in undo) expect(undo.code).toBe('UNDO_CONFLICT');
        else if (undo.complete) expect(stateOf(fixture), 'complete is true').toEqual(before);
        if ('code' in undo || !undo.change_id) {
          expect(stateOf(fixture), 'an undo with no change id changed nothing').toEqual(after);
          continue;
        }

        const undone = stateOf(fixture);
        jump += weeks * WEEK_MS;
        await fixture.history().tidy();
        const change = fixture.history().changes.get(id);
        if (!undo.complete) expect(change?.isPinned, 'an incomplete undo never expires').toBe(true);
        if (!change) {
          expect(weeks, 'only a complete undo that is past retention has gone').toBeGreaterThan(1);
          continue;
        }
        replies.push(await fixture.undo(id, { redo: true }));
        expect(stateOf(fixture), 'redo puts back all that undo took away').toEqual(after);
        if (!endsUndone) continue;
        await fixture.undo(id, request);
        expect(stateOf(fixture), 'a second undo does what the first did').toEqual(undone);
      }

      const said = JSON.stringify(replies);
      // A name that a script gave to a visible file, such as `server.pem.gz`, is no longer filtered.
      expect(said).not.toMatch(/\.hidden|\.github|\.env|\.new|server\.pem(?!\.gz)/);
      // What one round moved to a visible name, a later round may show.
      if (rounds.length === 1 && !/"(?:cp|ln) /.test(JSON.stringify(rounds))) {
        expect(FILTERED.filter((path) => said.includes(contentOf(path).trim()))).toEqual([]);
      }
    },
  );
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 13),
    endOnFailure: true,
    numRuns: Number(process.env.RUNS ?? 80),
  });
}, 600_000);
