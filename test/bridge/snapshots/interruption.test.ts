import { once } from 'node:events';
import { readdirSync, watch } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { applyUndo } from '../../../bridge/snapshots/apply-undo.js';
import { compare } from '../../../bridge/snapshots/compare.js';
import { SNAPSHOT_LIMITS } from '../../../bridge/snapshots/limits.js';
import { planUndo, type UndoPlan } from '../../../bridge/snapshots/plan-undo.js';
import { Store } from '../../../bridge/snapshots/store.js';
import { writeFiles } from '../../support/scratch.js';
import { setUp } from './fixture.js';

type Fixture = ReturnType<typeof setUp>;

const MODULE = new URL('../../../dist/bridge/snapshots/create-snapshots.js', import.meta.url);
const PHASES = ['unlocks', 'removals', 'restorations', 'modes'] as const;

const manyFiles = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${n}`, `file ${n}`]));

/** Runs `call` in a process of its own, and kills that as soon as it writes in `folder`. */
async function killAtFirstWrite({ stateDir, workdir }: Fixture, folder: string, call: string) {
  const watcher = watch(folder);
  const child = execa(process.execPath, ['--input-type=module'], {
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

/** Does the first `count` steps of an undo, and tells whether that was all of them. */
function undoInPart({ stateDir, workdir, log }: Fixture, id: string, count: number) {
  const store = new Store(stateDir, SNAPSHOT_LIMITS, log);
  return store.read(id, async (snapshots) => {
    const { changes } = await compare(store.objects, snapshots, () => true);
    const plan = await planUndo(workdir, changes);
    let left = count;
    const part = PHASES.map((phase) => [phase, plan[phase].filter(() => left-- > 0)]);
    await applyUndo(workdir, store.objects, Object.fromEntries(part) as UndoPlan, log);
    return left >= 0;
  });
}

test('undo can be taken up again after each of its steps', async () => {
  let count = 0;
  for (let isComplete = false; !isComplete; count += 1) {
    const fixture = setUp({ file: 'f', 'dir/sub/a': 'a', 'fixed/b': 'b' });
    fixture.sh('ln -s file link; chmod 555 fixed; chmod 750 dir/sub');
    const original = fixture.tree();
    const id = await fixture.task(
      'rm -r file dir; mkdir file; touch file/c dir; chmod 500 file; ln -sfn dir link; echo 1 >fixed/b',
    );

    isComplete = await undoInPart(fixture, id, count);
    await fixture.undo(id);
    expect(fixture.tree()).toEqual(original);
    fixture.sh('chmod 755 fixed');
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
  // A temporary file that was still empty is cleared only by a write a minute later.
  const restored = Object.entries(fixture.tree()).filter(
    ([path]) => !path.startsWith('.serverfs-'),
  );
  expect(Object.fromEntries(restored)).toEqual(original);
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
