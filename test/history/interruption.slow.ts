import { once } from 'node:events';
import { readdirSync, watch } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/scratch.js';
import { setUp } from './fixture.js';

type Fixture = ReturnType<typeof setUp>;

const MODULE = new URL('../../bridge/snapshots/create-snapshots.ts', import.meta.url);

const manyFiles = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${n}`, `file ${n}`]));

/** Runs `call` in a process of its own, and kills that as soon as it writes in `folder`. */
async function killAtFirstWrite({ stateDir, workdir }: Fixture, folder: string, call: string) {
  const watcher = watch(folder);
  const child = execa(process.execPath, ['--import=tsx', '--input-type=module'], {
    reject: false,
    input: `const { createSnapshots } = await import('${MODULE.href}');
      const { workdir, stateDir } = ${JSON.stringify({ workdir, stateDir })};
      await createSnapshots({ stateDir, log: console }).${call};
      setInterval(() => {}, 1000);`,
  });
  await Promise.race([once(watcher, 'change'), child]);
  watcher.close();
  child.kill('SIGKILL');
  expect(await child).toMatchObject({ signal: 'SIGKILL', stderr: '' });
}

/** Stops a move after `count` of its writes, and tells whether that was all of them. */
async function moveInPart({ planMove }: Fixture, id: string, redo: boolean, count: number) {
  const planned = await planMove(id, { redo });
  let left = count;
  const signal = new AbortController().signal;
  signal.throwIfAborted = () => {
    if (left-- <= 0) throw new Error('stopped');
  };
  return planned.write(signal).then(
    () => true,
    () => false,
  );
}

test.for([
  ['an undo', 'undo'],
  ['an undo', 'redo'],
  ['a redo', 'undo'],
  ['a redo', 'redo'],
])('%s that stopped at any step can be followed by %s', async ([stopped, next]) => {
  let count = 0;
  for (let isComplete = false; !isComplete; count += 1) {
    const fixture = setUp({ file: 'f', 'dir/sub/a': 'a', 'fixed/b': 'b' });
    fixture.sh('ln -s file link; chmod 555 fixed; chmod 750 dir/sub');
    const original = fixture.tree();
    const id = await fixture.task(
      'rm -r file dir; mkdir file; touch file/c dir; chmod 500 file; ln -sfn dir link; echo 1 >fixed/b',
    );
    const changed = fixture.tree();
    if (stopped === 'a redo') await fixture.undo(id);

    isComplete = await moveInPart(fixture, id, stopped === 'a redo', count);
    // An undo that stopped before its journal was written has not begun.
    if (fixture.view(id)?.state || next === 'undo')
      await fixture.undo(id, { redo: next === 'redo' });
    expect(fixture.tree()).toEqual(next === 'redo' ? changed : original);
    fixture.sh('chmod -R u+w .');
  }
  expect(count).toBeGreaterThan(12);
});

test('an undo that was killed can be run again', async () => {
  const fixture = setUp(manyFiles(100));
  const original = fixture.tree();
  const id = await fixture.task('rm f*; touch new');
  const undo = `planUndo(workdir, { task_id: '${id}' })
    .then((planned) => planned.write(new AbortController().signal))`;
  await killAtFirstWrite(fixture, fixture.root, undo);

  await fixture.undo(id);
  expect(fixture.tree()).toEqual(original);
});

test('a capture that was killed leaves the store usable, and no space lost', async () => {
  const fixture = setUp({ a: 'a' });
  const earlier = await fixture.task('echo 1 >a');
  writeFiles(fixture.root, manyFiles(300));
  const call = `capture(workdir, 'killed', 'before', new AbortController().signal)`;
  await killAtFirstWrite(fixture, fixture.objectsDir, call);

  fixture.reopen();
  const original = fixture.tree();
  const later = await fixture.task('rm f1 f299');
  await fixture.undo(later);
  expect(fixture.tree()).toEqual(original);
  expect((await fixture.undo(earlier)).undone).toBe(true);

  await fixture.forget(earlier, later, 'killed');
  expect(readdirSync(fixture.objectsDir)).toEqual([]);
});
