import { ServerFsError } from '../contract/errors.js';
import { statEntry } from '../files/open.js';
import { isWithin } from '../files/path.js';
import { assertProgramCanTake } from '../files/resolve-directory.js';
import type { Folder } from '../settings/settings.js';
import { readTracked, type Tracked } from './changes.js';
import { compare, PAGE_FILES } from './compare.js';
import { type Commit, readCommit, readLog } from './log.js';
import { describeUnstagedRepositories, prepareDiff } from './pending.js';
import {
  emptyObject,
  findCommit,
  findRange,
  requireCommit,
  type Session,
  someOf,
  withSession,
} from './session.js';
import {
  changeName,
  type Head,
  noteSkippedFilters,
  readStatus,
  type StatusEntry,
} from './status.js';

export interface Inspection {
  readonly view: 'status' | 'diff' | 'log' | 'show';
  /** Checked and normalised. It picks the repository, and narrows the view. */
  readonly path: string;
  readonly ref: string;
  readonly staged: boolean;
  readonly offset: number;
}

interface FileRow {
  readonly path: string;
  readonly change?: string;
  readonly from?: string;
  readonly staged?: string;
  readonly unstaged?: string;
}

interface View extends Partial<Head> {
  readonly files?: FileRow[];
  readonly patch?: string;
  readonly commits?: Commit[];
  readonly filtered?: number;
  readonly next_offset?: number;
}

export function inspect(
  folder: Folder,
  request: Inspection,
  signal: AbortSignal,
): Promise<View & { repository: string; notes?: string[] }> {
  const { view, ref, staged, path } = request;
  if (view === 'status' && ref) throw invalid('view "status" takes no `ref`. Use "diff".');
  if (staged && (view !== 'diff' || ref.includes('..'))) {
    throw invalid('`staged` goes only with view "diff", and not with a range.');
  }
  return withSession(folder, path, signal, async (session) => {
    const result = await VIEWS[view](session, request);
    if (result.filtered) {
      session.notes.add("`filtered` counts the changes left out by the workdir's filters.");
    }
    if ((result.files ?? result.commits)?.length === 0 && !statEntry(folder, path)) {
      session.notes.add(`${path} does not exist in the work tree. Check its spelling.`);
    }
    return result;
  });
}

const VIEWS = { status, diff, log, show };

async function status(session: Session, { path, offset }: Inspection): Promise<View> {
  const { head, entries } = await readStatus(session);
  const inScope = entries.filter(({ name }) => isWithin(session.pathOf(name), path));
  const shown = inScope.filter(({ name }) => session.shows(name));
  const page = shown.slice(offset, offset + PAGE_FILES);
  noteOtherRepositories(session, await readTracked(session), page, path);
  await noteSkippedFilters(
    session,
    page.map(({ name }) => name),
  );
  return {
    ...head,
    files: page.map(({ name, kind, staged, unstaged }) => ({
      path: session.pathOf(name),
      staged: changeName(staged),
      unstaged: kind === 'untracked' ? kind : changeName(unstaged),
    })),
    filtered: inScope.length - shown.length || undefined,
    next_offset: shown.length > offset + PAGE_FILES ? offset + PAGE_FILES : undefined,
  };
}

async function diff(session: Session, request: Inspection): Promise<View> {
  const tracked = await readTracked(session);
  const range = await findRange(session, request.ref);
  if (range) return compare(session, tracked, ['--ignore-submodules=dirty', range], request);

  const { head, entries } = await readStatus(session);
  const base = request.ref
    ? await requireCommit(session, request.ref)
    : (head.head ?? emptyObject(session, 'tree'));
  if (request.staged) {
    const sides = ['--ignore-submodules=dirty', '--cached', base];
    return { ...head, ...(await compare(session, tracked, sides, request)) };
  }

  const inScope = entries.filter(({ name }) => isWithin(session.pathOf(name), request.path));
  const shown = inScope.filter(({ name }) => session.shows(name));
  noteOtherRepositories(session, tracked, shown, request.path);
  await noteSkippedFilters(
    session,
    shown.map(({ name }) => name),
  );
  const unstaged = describeUnstagedRepositories(session, shown);
  if (unstaged) session.notes.add(unstaged);
  await prepareDiff(session, shown);
  const result = await compare(session, tracked, ['--ignore-submodules=dirty', base], request);
  const unlisted = inScope.filter(isUntracked).length - shown.filter(isUntracked).length;
  return { ...head, ...result, filtered: (result.filtered ?? 0) + unlisted || undefined };
}

async function log(session: Session, { path, ref, offset }: Inspection): Promise<View> {
  assertProgramCanTake(session.folder, path);
  const revisions = ref
    ? ((await findRange(session, ref)) ?? (await requireCommit(session, ref)))
    : await findCommit(session, 'HEAD');
  if (!revisions) return { head: null, commits: [] };
  const name = path.slice(session.root.length).replace(/^\//, '');
  return readLog(session, revisions, name, offset);
}

async function show(session: Session, request: Inspection): Promise<View> {
  const id = await requireCommit(session, request.ref || 'HEAD');
  const { commit, parents } = await readCommit(session, id);
  if (parents.length > 1) session.notes.add('This is a merge, compared with its first parent.');
  const sides = ['--ignore-submodules=dirty', parents[0] ?? emptyObject(session, 'tree'), id];
  const changes = await compare(session, await readTracked(session), sides, request);
  return { ...(request.offset === 0 && { commits: [commit] }), ...changes };
}

const isUntracked = ({ kind }: StatusEntry): boolean => kind === 'untracked';

function noteOtherRepositories(
  session: Session,
  { submodules }: Tracked,
  entries: readonly StatusEntry[],
  path: string,
): void {
  const others = new Set([
    ...submodules.filter((submodule) => isWithin(submodule, path)),
    ...entries.filter(({ isRepository }) => isRepository).map(({ name }) => session.pathOf(name)),
  ]);
  if (others.size === 0) return;
  session.notes.add(
    `Submodules and inner repositories were not looked into: ${someOf([...others])}. Pass one as \`path\`.`,
  );
}

const invalid = (message: string): Error => new ServerFsError('INVALID_REQUEST', message);
