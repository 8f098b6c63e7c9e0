import * as fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readTree, setUp } from './fixture.js';

// Few names, so that changes collide.
const name = fc.constantFrom('a', 'b', '-n', 'new\nline', ':(top)é*');
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
const bytes = fc.oneof(
  fc.uint8Array({ maxLength: 8 }),
  fc.constantFrom('', 'x\n', 'y\n', 'x\r\n', '\uFEFFx'),
);

const edit = fc.record({
  kind: fc.constantFrom('write', 'write', 'write', 'mkdir', 'link', 'remove', 'chmod', 'move'),
  path,
  other: path,
  bytes,
  mode: fc.integer({ min: 0, max: 0o7777 }),
});
type Edit = typeof edit extends fc.Arbitrary<infer T> ? T : never;

/** Makes way for the edit, so that files, links and folders take each other's places. */
function apply(root: string, { kind, path, other, bytes, mode }: Edit) {
  const target = join(root, path);
  for (const [depth] of path.split('/').slice(1).entries()) {
    const parent = join(root, ...path.split('/').slice(0, depth + 1));
    if (statOf(parent)?.isDirectory()) continue;
    fs.rmSync(parent, { force: true });
    fs.mkdirSync(parent);
  }
  const stats = statOf(target);
  if (kind === 'chmod') {
    const ownerRights = stats?.isDirectory() ? 0o700 : 0o600;
    if (stats && !stats.isSymbolicLink()) fs.chmodSync(target, mode | ownerRights);
    return;
  }
  if (kind !== 'write' || !stats?.isFile()) fs.rmSync(target, { recursive: true, force: true });
  if (kind === 'write') fs.writeFileSync(target, bytes);
  if (kind === 'mkdir') fs.mkdirSync(target);
  if (kind === 'link') fs.symlinkSync(other, target);
  const canMove = other in readTree(root) && !path.startsWith(`${other}/`);
  if (kind === 'move' && canMove) fs.renameSync(join(root, other), target);
}

const statOf = (path: string) => fs.lstatSync(path, { throwIfNoEntry: false });

const edits = fc.array(edit, { minLength: 1, maxLength: 10, size: 'max' });

test('after any tasks, the diffs list what changed and undo gives each tree back', async () => {
  const property = fc.asyncProperty(edits, edits, edits, async (seed, first, second) => {
    const { root, task, diff, undo, tree } = setUp();
    for (const each of seed) apply(root, each);

    const tasks = [];
    for (const work of [first, second]) {
      const before = tree();
      const id = await task(() => work.forEach((each) => apply(root, each)));
      const after = tree();
      const isFile = (state?: string) => state?.startsWith('1');
      const changed = Object.keys({ ...before, ...after }).filter(
        (key) => before[key] !== after[key] && (isFile(before[key]) || isFile(after[key])),
      );
      const shown = (await diff(id)).files.map((file) => file.path);
      expect(shown.filter((key) => !key.endsWith('/')).sort()).toEqual(changed.sort());
      tasks.unshift({ id, before });
    }
    for (const { id, before } of tasks) {
      await undo(id);
      expect(tree()).toEqual(before);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});
