import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { inspectLease, markedTaskIds, markedWorkdirs, unblock } from '../../leases/blocked.js';
import { copyDir, copyWorkspace, leaseCopy } from '../../leases/copy-workspace.js';
import { recoverLease } from '../../leases/lease.js';
import { prepareMarkers } from '../../leases/marker.js';
import { findWorkspace, workspaceOf } from '../../leases/workspace.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { scratch } from '../support/scratch.js';

const TASK = { task_id: `agt_${'1'.repeat(24)}`, runtime: 'codex' };
const NOW = '2026-01-02T03:04:05.000000Z';
const ROOTS = { src: 'src', a: 'src/a', b: 'src/b', ab: 'src/ab', same: 'src/a' };

function setUp() {
  const tree = scratch({ 'src/a/file': '', 'src/b/file': '', 'src/ab/file': '' });
  const stateDir = join(tree, 'src/state');
  prepareMarkers(stateDir);
  const workdirs = Object.entries(ROOTS).map(
    ([alias, root], index): AgentWorkdir => ({
      slot: index + 1,
      alias,
      root: join(tree, root),
      readOnly: false,
      agentMode: 'workspace-write',
      agentRuntimes: ['codex'],
      filters: { allow_hidden: false, default_deny: true, extra_deny_globs: [] },
      reservedPaths: [],
    }),
  );
  const settings = { stateDir, workdirs };
  const workspace = (alias: string) =>
    workspaceOf(settings, workdirs.find((workdir) => workdir.alias === alias)!);

  function lease(alias: string) {
    const taken = workspace(alias).acquireLease(TASK.task_id);
    onTestFinished(() => taken.release());
    return taken;
  }

  /** Leaves what a killed guard does: its marker, and a free lock. */
  function block(alias: string) {
    const taken = lease(alias);
    const { marker } = taken.forGuard(TASK, NOW);
    writeFileSync(marker.path, marker.content);
    taken.release();
    return marker.path;
  }

  const refused = () =>
    Object.keys(ROOTS).filter((alias) => {
      try {
        lease(alias).release();
        return false;
      } catch {
        return true;
      }
    });

  return { stateDir, settings, workspace, lease, block, refused };
}

test.for([
  ['src', ['src', 'a', 'b', 'ab', 'same']],
  ['a', ['src', 'a', 'same']],
  ['b', ['src', 'b']],
] as const)(
  'a lease on %s keeps writers out of %j until it is released',
  ([alias, overlapping]) => {
    const { lease, refused } = setUp();
    const held = lease(alias);
    expect(refused()).toEqual(overlapping);
    held.release();
    expect(refused()).toEqual([]);
  },
);

test('a stored task finds its workspace only while the alias names the same folder', () => {
  const { settings, workspace } = setUp();
  const rootOf = (changes: object) =>
    findWorkspace(settings, { ...workspace('a').identity, folder_id: null, ...changes })?.root;
  expect(rootOf({ workdir_slot: 9 })).toBe(workspace('a').root);
  expect(rootOf({ workdir_root: '/elsewhere' })).toBeUndefined();
  expect(rootOf({ workdir_alias: 'gone' })).toBeUndefined();
  expect(rootOf({ workdir_root: null })).toBe(workspace('a').root);
  expect(rootOf({ workdir_root: null, workdir_slot: 9 })).toBeUndefined();
});

test('a private copy has a lease of its own, even if the state folder lies in a workdir', () => {
  const { stateDir, workspace, lease, refused } = setUp();
  const copy = copyWorkspace(workspace('src'), stateDir, { copy_id: 'agt_2', root_path: '' });
  const held = copy.acquireLease(TASK.task_id);
  expect(refused()).toEqual([]);
  expect(() => leaseCopy(stateDir, 'agt_2')).toThrow(`task ${TASK.task_id} is changing`);

  const { marker } = held.forGuard(TASK, NOW);
  writeFileSync(marker.path, marker.content);
  writeFileSync(join(copy.root, 'work'), '');
  held.release();
  expect(refused()).toEqual([]);
  expect(() => copy.acquireLease()).toThrow('may still be running in the private copy');

  lease('src');
  const discard = leaseCopy(stateDir, 'agt_2');
  rmSync(copy.root, { recursive: true });
  discard.release();
  expect([copyDir(stateDir, 'agt_2'), marker.path].filter(existsSync)).toEqual([]);
});

describe('a blocked workdir', () => {
  test('is freed only when the person agrees, and no task starts while they decide', async () => {
    const { stateDir, workspace, lease, block, refused } = setUp();
    const { workdir } = workspace('a');
    block('a');
    expect(refused()).toEqual(['src', 'a', 'same']);
    expect([...markedTaskIds(stateDir)]).toEqual([TASK.task_id]);
    expect(markedWorkdirs(stateDir)).toEqual([{ alias: 'a', root: workdir.root }]);

    expect(await unblock(stateDir, workdir, async () => false)).toBe('declined');
    expect(inspectLease(stateDir, workdir)).toBe('blocked');

    const result = await unblock(stateDir, workdir, async (marker) => {
      expect(() => lease('a')).toThrow('serverfs recover a');
      return marker.task_id === TASK.task_id;
    });
    expect([result, inspectLease(stateDir, workdir)]).toEqual(['freed', 'free']);
    expect(await unblock(stateDir, workdir, async () => true)).toBe('not blocked');
  });

  test('is not one whose guard lives', async () => {
    const { stateDir, workspace, lease } = setUp();
    const { marker } = lease('a').forGuard(TASK, NOW);
    writeFileSync(marker.path, marker.content);
    expect(inspectLease(stateDir, workspace('a'))).toBe('held');
    await expect(unblock(stateDir, workspace('a'), async () => true)).rejects.toThrow('changing');
  });

  test.for([
    ['a reboot', (text: string) => JSON.stringify({ ...JSON.parse(text), boot_id: 'earlier' })],
    ['a power cut that empties the marker', () => ''],
  ] as const)('is freed by %s', ([, change]) => {
    const { stateDir, block, refused } = setUp();
    const marker = block('a');
    writeFileSync(marker, change(readFileSync(marker, 'utf8')));
    expect(refused()).toEqual([]);
    prepareMarkers(stateDir);
    expect(existsSync(marker)).toBe(false);
  });
});

describe('recovering the lease of an earlier task', () => {
  const NEVER = new AbortController().signal;

  test('waits for a guard that wrote no marker, and then keeps writers out', async () => {
    const { workspace, lease } = setUp();
    const guard = lease('a');
    const recovering = recoverLease(workspace('a'), TASK.task_id, NEVER);
    expect(await Promise.race([recovering, setImmediate('waiting')])).toBe('waiting');
    guard.release();
    const recovered = await recovering;
    expect(() => lease('a')).toThrow('is changing');
    recovered.release();
    expect(() => lease('a')).not.toThrow();
  });

  test('stops waiting when it is aborted', async () => {
    const { workspace, lease } = setUp();
    lease('a');
    const stop = new AbortController();
    const recovering = recoverLease(workspace('a'), TASK.task_id, stop.signal);
    stop.abort();
    await expect(recovering).rejects.toMatchObject({ name: 'AbortError' });
  });
});
