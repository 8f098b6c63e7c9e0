import fc from 'fast-check';
import { expect, test } from 'vitest';
import { setUp } from './fixture.js';

const FILTERED = ['.hidden', '.github/ci.yml', '.env', 'server.pem'];
const OTHERS = ['a.txt', 'b.txt', 'src/c.txt', 'data.csv', 'cache/part', 'large.bin'];
const NEW_NAMES = ['new.txt', 'src/new.txt', 'new.csv', '.new', 'cache/new'];

const contentOf = (path: string) =>
  `content of ${Buffer.from(path).toString('hex')}\n`.repeat(path === 'large.bin' ? 200 : 1);
const FILES = {
  ...Object.fromEntries([...FILTERED, ...OTHERS].map((path) => [path, contentOf(path)])),
  '.gitignore': '*.csv\ncache/\n',
};

const file = fc.constantFrom(...FILTERED, ...OTHERS, ...NEW_NAMES);
const folder = fc.constantFrom('src', 'cache', '.github');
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
  line`seq 2000 > ${file}`,
  line`chmod ${fc.constantFrom('600', '755')} ${file}`,
  line`ln -sf ${visible} ${file}`,
  line`ln -f ${visible} ${file}`,
  line`rm -r ${fc.oneof(file, folder)}`,
  line`echo ${file} >> .gitignore`,
  fc.constant(': > .gitignore'),
);

const outsideIgnoredFolders = (tree: Record<string, string>) =>
  Object.fromEntries(Object.entries(tree).filter(([path]) => !path.startsWith('cache/')));

test('after any script, undo loses nothing, is complete only if it is, and shows nothing filtered', async () => {
  const scripts = fc.array(operation, { minLength: 1, maxLength: 5 });
  const property = fc.asyncProperty(scripts, fc.boolean(), async (lines, force) => {
    const work = setUp(FILES, { filters: { allow_hidden: false }, limits: { maxFileBytes: 2000 } });
    const before = work.tree();
    const id = await work.task(lines.map((each) => `${each} 2>/dev/null || true`).join('\n'));
    const after = work.tree();

    const replies: unknown[] = [await work.diff(id), work.view(id)];
    const refusal = (error) => ({ code: error.code, message: error.message });
    const rehearsal = await work.undo(id, { dry_run: true, force }).catch(refusal);
    expect(work.tree()).toEqual(after);
    const undo = await work.undo(id, { force }).catch(refusal);
    replies.push(rehearsal, undo);
    expect({ ...rehearsal, dry_run: 0, undone: 0 }).toEqual({ ...undo, dry_run: 0, undone: 0 });

    if ('code' in undo) expect(undo.code).toBe('UNDO_CONFLICT');
    else if (undo.complete) {
      expect(outsideIgnoredFolders(work.tree())).toEqual(outsideIgnoredFolders(before));
    }
    if (!('code' in undo)) replies.push(await work.undo(id, { redo: true }));
    expect(work.tree()).toEqual(after);

    const said = JSON.stringify(replies);
    // A name that a script gave to a visible file, such as `server.pem.gz`, is no longer filtered.
    expect(said).not.toMatch(/\.hidden|\.github|\.env|\.new|server\.pem(?!\.gz)/);
    if (!lines.some((each) => /^(?:cp|ln)/.test(each))) {
      expect(FILTERED.filter((path) => said.includes(contentOf(path).trim()))).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 13, numRuns: Number(process.env.RUNS ?? 120) });
});
