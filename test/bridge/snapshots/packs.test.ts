import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from './fixture.js';

function setUpPacked() {
  const files = Array.from({ length: 100 }, (_, n) => [`d${n % 2}/f${n}`, `content ${n}.`]);
  const fixture = setUp({ ...Object.fromEntries(files), 'd0/empty': '' });
  const dir = join(fixture.objectsDir, '../packs');
  return { ...fixture, packs: () => readdirSync(dir).map((name) => join(dir, name)) };
}

test('many small files go into one pack, from which a later Bridge restores them', async () => {
  const { task, undo, tree, reopen, packs } = setUpPacked();
  const before = tree();
  const id = await task('rm -r d0 d1');
  expect(packs()).toHaveLength(1);
  reopen();
  await undo(id);
  expect(tree()).toEqual(before);
});

test("a pack loses a deleted task's contents, keeps those of the others, and goes with the last", async () => {
  const { task, undo, tree, forget, reopen, packs } = setUpPacked();
  const first = await task('rm -r d1');
  const before = tree();
  const second = await task('rm -r d0');
  await forget(first);
  const [pack, ...others] = packs().map((path) => readFileSync(path, 'latin1'));
  expect([pack!.includes('content 0.'), pack!.includes('content 1.'), others]).toEqual([
    true,
    false,
    [],
  ]);
  reopen();
  await undo(second);
  expect(tree()).toEqual(before);
  await forget(second);
  expect(packs()).toEqual([]);
});

test.for([
  ['cut short', (path) => truncateSync(path, 100)],
  ['deleted', (path) => rmSync(path)],
  [
    'overwritten',
    (path) =>
      writeFileSync(
        path,
        readFileSync(path, 'latin1').replace('content 0.', 'garbage 0.'),
        'latin1',
      ),
  ],
] as const)(
  'a pack that was %s restores nothing wrong, and the next task is whole again',
  async ([, damage]) => {
    const { task, undo, tree, sh, packs } = setUpPacked();
    const first = await task('echo new > d0/f0');
    damage(packs()[0]);
    await expect(undo(first)).rejects.toMatchObject({ code: 'SNAPSHOT_UNAVAILABLE' });
    sh("printf 'content 0.' > d0/f0");
    const before = tree();
    await undo(await task('rm -r d0 d1'));
    expect(tree()).toEqual(before);
  },
);
