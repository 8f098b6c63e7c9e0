import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { inspectLock, markedTaskIds, markedWorkdirs, unblock } from '../../leases/blocked.js';
import { tryLockFile } from '../../leases/lock-file.js';
import { markerPath } from '../../leases/marker.js';
import { prepareLocks } from '../../leases/prepare-locks.js';
import { recoverLease } from '../../leases/recovered-lease.js';
import { findWorkspace, workspaceOf } from '../../leases/workspace.js';
import { readBootId } from '../../linux/processes.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { scratch } from '../support/scratch.js';

const TASK = { task_id: 'agt_1', runtime: 'codex', correlation_id: null };
const NOW = '2026-01-02T03:04:05.000000Z';
const ROOTS = { src: 'src', a: 'src/a', b: 'src/b', ab: 'src/ab', same: 'src/a' };

function setUp() {
  const lockDir = scratch();
  const tree = scratch({ 'src/a/file': '', 'src/b/file': '', 'src/ab/file': '' });
  prepareLocks(lockDir, undefined);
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
  const settings = { lockDir, workdirs, allowedPeerGid: undefined };
  const workspace = (alias: string) =>
    workspaceOf(settings, workdirs.find((workdir) => workdir.alias === alias)!);

  function lease(alias: string) {
    const taken = workspace(alias).acquireLease();
    onTestFinished(() => taken.release());
    return taken;
  }

  /** Leaves what a killed guard does: its marker, and a free lock. */
  function block(alias: string) {
    const taken = lease(alias);
    const { marker } = taken.forGuard(TASK, NOW);
    writeFileSync(marker.path, marker.content);
    taken.release();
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

  return { lockDir, settings, workspace, lease, block, refused };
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

test('a marker has the name and the content that older releases read', () => {
  const { lockDir, lease } = setUp();
  expect(lease('a').forGuard(TASK, NOW).marker).toEqual({
    path: `${lockDir}/active/02`,
    content: `{"boot_id":"${readBootId()}","correlation_id":null,"created_at":"${NOW}","native_session_id":null,"native_turn_id":null,"runtime":"codex","schema_version":1,"slot":2,"task_id":"agt_1","updated_at":"${NOW}","workdir_alias":"a"}\n`,
  });
});

describe('a blocked workdir', () => {
  test('is freed only when the person agrees, and no task starts while they decide', async () => {
    const { lockDir, workspace, lease, block } = setUp();
    const { workdir } = workspace('a');
    block('a');
    expect([...markedTaskIds(lockDir)]).toEqual(['agt_1']);
    expect(markedWorkdirs(lockDir)).toEqual([{ slot: 2, alias: 'a' }]);

    expect(await unblock(lockDir, workdir, async () => false)).toBe('declined');
    expect(inspectLock(lockDir, workdir, true)).toEqual({ state: 'blocked' });

    const result = await unblock(lockDir, workdir, async (marker) => {
      expect(() => lease('a')).toThrow(/agt_1 is changing/);
      return marker?.task_id === 'agt_1';
    });
    expect(result).toBe('freed');
    expect(await unblock(lockDir, workdir, async () => true)).toBe('not blocked');
  });

  test('is freed although a refused writer has the lock at that moment', async () => {
    const { lockDir, workspace, block } = setUp();
    const { workdir } = workspace('a');
    block('a');
    const writers = tryLockFile(lockDir, workdir)!;
    const result = unblock(lockDir, workdir, async () => true);
    writers.release();
    expect(await result).toBe('freed');
  });

  test('is blocked by a marker that cannot be read, too', () => {
    const { lockDir, lease } = setUp();
    mkdirSync(markerPath(lockDir, 2));
    expect(() => lease('a')).toThrow(/serverfs recover a/);
  });
});

describe('recovering the lease of an earlier task', () => {
  const NEVER = new AbortController().signal;
  /** Later than the lock files, however coarse the file system's clock is. */
  const created_at = new Date(Date.now() + 3_600_000).toISOString();

  test('waits for the guard, and then keeps writers out', async () => {
    const { lockDir, workspace, lease } = setUp();
    const guard = lease('a');
    const recovering = recoverLease(
      lockDir,
      { ...workspace('a').identity, ...TASK, created_at },
      NEVER,
    );
    guard.release();
    const recovered = await recovering;
    expect([recovered.isMarked(), await recovered.agentGoneMsAgo()]).toEqual([
      false,
      expect.any(Number),
    ]);
    expect(() => lease('a')).toThrow(/another writer/);
    recovered.release();
    expect(() => lease('a')).not.toThrow();
  });

  test('stops waiting when it is aborted', async () => {
    const { lockDir, workspace, lease } = setUp();
    lease('a');
    const stop = new AbortController();
    const task = { ...workspace('a').identity, ...TASK, created_at };
    const recovering = recoverLease(lockDir, task, stop.signal);
    stop.abort();
    await expect(recovering).rejects.toMatchObject({ name: 'AbortError' });
  });

  test('does not say when the agent stopped if its guard was killed', async () => {
    const { lockDir, workspace, block } = setUp();
    block('a');
    const task = { ...workspace('a').identity, ...TASK, created_at };
    const recovered = await recoverLease(lockDir, task, NEVER);
    onTestFinished(() => recovered.release());
    expect([recovered.isMarked(), await recovered.agentGoneMsAgo()]).toEqual([true, undefined]);
  });
});
