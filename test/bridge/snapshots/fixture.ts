import { randomUUID } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { onTestFinished } from 'vitest';
import { createSnapshots } from '../../../bridge/snapshots/create-snapshots.js';
import { SNAPSHOT_LIMITS, type SnapshotLimits } from '../../../bridge/snapshots/limits.js';
import type { SnapshotMoment } from '../../../bridge/snapshots/snapshots.js';
import { taskDiff, taskUndo } from '../../../contract/changes.js';
import type { FilterRules } from '../../../contract/filters.js';
import type { MethodInput } from '../../../contract/methods.js';
import type { Folder } from '../../../settings/settings.js';
import { memoryLog } from '../../support/memory-log.js';
import { scratch } from '../../support/scratch.js';

export const FILTERS: FilterRules = {
  allow_hidden: true,
  default_deny: true,
  extra_deny_globs: [],
};

interface Options {
  filters?: Partial<FilterRules>;
  limits?: Partial<SnapshotLimits>;
}

/** A workdir that holds `files`, and a snapshot store of its own. */
export function setUp(files: Parameters<typeof scratch>[0] = {}, options: Options = {}) {
  const root = scratch(files);
  const stateDir = scratch();
  const workdir: Folder = {
    alias: 'work',
    root,
    filters: { ...FILTERS, ...options.filters },
    reservedPaths: [],
  };
  const log = memoryLog();
  const limits = { ...SNAPSHOT_LIMITS, ...options.limits };
  const open = () => createSnapshots({ stateDir, log, limits });
  let snapshots = open();

  const capture = (
    id: string,
    moment: SnapshotMoment,
    signal = new AbortController().signal,
    details = {},
  ) => snapshots.capture(workdir, id, moment, signal, details);
  const sh = (script: string) => shell(root, script);

  return {
    root,
    stateDir,
    objectsDir: join(stateDir, 'snapshots/v1/objects'),
    workdir,
    log,
    sh,
    capture,
    tree: () => readTree(root),
    view: (id: string) => snapshots.viewOf(id),
    diffAtWork: (task_id: string, offset = 0) =>
      snapshots.diff(workdir, { task_id, offset }, { signal: new AbortController().signal }),
    forget: (...ids: string[]) => snapshots.forget(ids),
    /** As after a restart of the Bridge. */
    reopen: () => {
      snapshots = open();
    },
    /** Runs a shell script or a function between two snapshots, and gives the task's id. */
    task: async (work: string | (() => unknown), taskPath = '') => {
      const id = `agt_${randomUUID()}`;
      await capture(id, 'before', undefined, { taskPath });
      await (typeof work === 'string' ? sh(work) : work());
      await capture(id, 'after');
      return id;
    },
    diff: async (task_id: string, params: Partial<MethodInput<'task.diff'>> = {}) =>
      taskDiff.parse(await snapshots.diff(workdir, { task_id, offset: 0, ...params })),
    planMove: (task_id: string, params: Partial<MethodInput<'task.undo'>> = {}) =>
      snapshots.planUndo(workdir, { task_id, dry_run: false, ...params }),
    async undo(task_id: string, params: Partial<MethodInput<'task.undo'>> = {}) {
      const planned = await snapshots.planUndo(workdir, { task_id, dry_run: false, ...params });
      if (!params.dry_run) await planned.write(new AbortController().signal);
      return taskUndo.parse(planned.reply);
    },
  };
}

const GIT_USER = ['AUTHOR', 'COMMITTER'].flatMap((role) => [
  [`GIT_${role}_NAME`, 'test'],
  [`GIT_${role}_EMAIL`, 'test@example.invalid'],
]);

export const shell = (cwd: string, script: string, input = '') =>
  execaSync('sh', ['-ec', script], {
    cwd,
    input,
    extendEnv: false,
    env: { PATH: '/usr/bin:/bin', GIT_CONFIG_NOSYSTEM: '1', ...Object.fromEntries(GIT_USER) },
  }).stdout;

/** Every path below `root`, with its type, mode and content. */
export function readTree(root: string, path = ''): Record<string, string> {
  const tree: Record<string, string> = Object.create(null);
  for (const name of readdirSync(join(root, path))) {
    const child = join(path, name);
    const full = join(root, child);
    const stats = lstatSync(full);
    tree[child] = stats.mode.toString(8);
    if (stats.isFile()) tree[child] += ` ${readFileSync(full, 'latin1')}`;
    if (stats.isSymbolicLink()) tree[child] += ` ${readlinkSync(full)}`;
    if (stats.isDirectory()) Object.assign(tree, readTree(root, child));
  }
  return tree;
}

/** The `files` of a reply, one line each. */
export const listed = ({ files }: { files: { change: string; path: string }[] }) =>
  files.map(({ change, path }) => `${change} ${path}`);

/** Permissions do not bind root, so a test of them gives that up. Call it before `setUp`. */
export function actAsPlainUser() {
  if (process.geteuid!() !== 0) return;
  process.setegid!(NOBODY);
  process.seteuid!(NOBODY);
  onTestFinished(() => {
    process.seteuid!(0);
    process.setegid!(0);
  });
}

const NOBODY = 65_534;
