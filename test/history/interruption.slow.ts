import { once } from 'node:events';
import { watch } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { listChanges } from '../../history/list.js';
import { listed, setUp } from './fixture.js';

type Fixture = ReturnType<typeof setUp>;

const MODULE = new URL('../../history/operations.ts', import.meta.url);

const manyFiles = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${n}`, `file ${n}`]));

/** Runs `call` in a process of its own, and kills that as soon as it writes in `folder`. */
async function killAtFirstWrite({ settings, workdir }: Fixture, folder: string, call: string) {
  const watcher = watch(folder);
  const child = execa(process.execPath, ['--import=tsx', '--input-type=module'], {
    reject: false,
    input: `const { History, recordWrite, undoNow } = await import('${MODULE.href}');
      const { workdir, settings } = ${JSON.stringify({ workdir, settings })};
      const history = new History(settings, console);
      await ${call};
      setInterval(() => {}, 1000);`,
  });
  await Promise.race([once(watcher, 'change'), child]);
  watcher.close();
  child.kill('SIGKILL');
  expect(await child).toMatchObject({ signal: 'SIGKILL', stderr: '' });
}

/** Stops a move after `count` of its writes, and tells whether that was all of them. */
async function moveInPart({ plan }: Fixture, id: string, redo: boolean, count: number) {
  const planned = await plan(id, { redo });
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
    const fixture = setUp({ file: 'f', 'dir/.env': 'secret', 'dir/sub/a': 'a', 'fixed/b': 'b' });
    fixture.sh('ln -s file link; chmod 750 dir/sub');
    const original = fixture.tree();
    const id = await fixture.task(
      'mkdir new; mv dir/.env new; rm -r file dir; mkdir file; touch file/c dir; chmod 500 file; ln -sfn dir link; echo 1 >fixed/b',
    );
    const changed = fixture.tree();
    if (stopped === 'a redo') await fixture.undo(id);

    isComplete = await moveInPart(fixture, id, stopped === 'a redo', count);
    // An undo that stopped before its record was written has not begun.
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
  const undo = `undoNow(history, workdir, '${id}', {}, new AbortController().signal)`;
  await killAtFirstWrite(fixture, fixture.root, undo);

  await fixture.undo(id);
  expect(fixture.tree()).toEqual(original);
});

test('a write of several files that was killed is one change, and leaves no draft', async () => {
  const fixture = setUp({ a: 'a', b: 'b' });
  const original = fixture.tree();
  const write = `recordWrite(history, workdir, { label: 'edit', paths: ['a', 'b'] }, async () => {
    const { execSync } = await import('node:child_process');
    execSync('echo 1 >a; echo 2 >.serverfs-tmp-0123456789abcdef; touch ${fixture.stateDir}/half/way', { cwd: workdir.root });
    await new Promise((resolve) => setTimeout(resolve, 60_000));
  })`;
  fixture.sh(`mkdir ${fixture.stateDir}/half`);
  await killAtFirstWrite(fixture, `${fixture.stateDir}/half`, write);

  const request = { workdir: 'work', path: '', limit: 5 };
  const { changes } = await listChanges(fixture.history(), fixture.workdir, request);
  expect(changes.map(listed)).toEqual([['modified a']]);
  await fixture.undo(changes[0]!.change_id);
  expect(fixture.tree()).toEqual(original);
});
