import { randomUUID } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { onTestFinished } from 'vitest';
import {
  changeDiff,
  changeUndo,
  type DiffRequest,
  type UndoRequest,
} from '../../contract/changes.js';
import type { FilterRules } from '../../contract/filters.js';
import { diffChange } from '../../history/diff/diff.js';
import { History } from '../../history/history.js';
import { LIMITS } from '../../history/limits.js';
import { beginChange, endChange } from '../../history/record-task.js';
import { hashOf } from '../../history/store/objects.js';
import { planUndo, undoNow, undoViewOf } from '../../history/undo/undo.js';
import { loadSqlite } from '../../persistence/driver.js';
import type { Folder } from '../../settings/settings.js';
import { memoryLog } from '../support/memory-log.js';
import { scratch } from '../support/scratch.js';

export const FILTERS: FilterRules = {
  allow_hidden: true,
  default_deny: true,
  extra_deny_globs: [],
};

const DEFAULT_LIMITS = { ...LIMITS };

interface Options {
  filters?: Partial<FilterRules>;
  limits?: Partial<typeof LIMITS>;
  maxBytes?: number;
}

/** A workdir that holds `files`, and a history of its own. */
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
  Object.assign(LIMITS, DEFAULT_LIMITS, options.limits);
  onTestFinished(() => void Object.assign(LIMITS, DEFAULT_LIMITS));
  const dir = join(stateDir, 'history');
  const settings = { dir, maxBytes: options.maxBytes ?? 2 ** 32, retentionMs: WEEK_MS };
  const open = () => {
    const opened = new History(settings, log);
    onTestFinished(() => opened.close());
    return opened;
  };
  let history = open();

  const capture = (id: string, moment: 'before' | 'after' | 'late', signal?: AbortSignal) =>
    moment === 'before'
      ? beginChange(history, workdir, { kind: 'task', id, taskId: id }, { signal })
      : endChange(history, workdir, id, { signal, isLate: moment === 'late' });
  const sh = (script: string) => shell(root, script);
  const sql = (source: string, ...values: unknown[]) => {
    const database = new (loadSqlite())(join(dir, 'history.sqlite3'));
    const statement = database.prepare(source);
    const rows = statement.reader ? statement.pluck().all(...values) : [statement.run(...values)];
    database.close();
    return rows;
  };

  return {
    root,
    stateDir,
    settings,
    workdir,
    log,
    sh,
    sql,
    capture,
    history: () => history,
    holds: (content: string | Buffer) => history.objects.has(hashOf(content)),
    tree: () => readTree(root),
    view: (id: string) => undoViewOf(history, id),
    diffAtWork: (id: string) => diffChange(history, workdir, id, { offset: 0 }, { signal: never }),
    forget: (...ids: string[]) => {
      history.changes.remove(ids);
      return history.tidy();
    },
    /** As after a restart of the server. */
    reopen: () => {
      history = open();
    },
    /** Runs a shell script or a function between two snapshots, and gives the task's id. */
    task: async (work: string | (() => unknown)) => {
      const id = `agt_${randomUUID()}`;
      await capture(id, 'before');
      await (typeof work === 'string' ? sh(work) : work());
      await capture(id, 'after');
      return id;
    },
    diff: async (id: string, request: Partial<DiffRequest> = {}) =>
      changeDiff.parse(await diffChange(history, workdir, id, { offset: 0, ...request })),
    plan: (id: string, request: Partial<UndoRequest> = {}) =>
      planUndo(history, workdir, id, { dry_run: false, ...request }),
    undo: async (id: string, request: Partial<UndoRequest> = {}) =>
      changeUndo.parse(await undoNow(history, workdir, id, { dry_run: false, ...request }, never)),
  };
}

export const WEEK_MS = 7 * 86_400_000;
const never = new AbortController().signal;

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
