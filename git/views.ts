import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathError } from '../files/errors.js';
import { isWithin } from '../files/path.js';
import { assertProgramCanTake } from '../files/resolve-directory.js';
import { type Branch, listBranches } from './branches.js';
import { listFiles, MAX_COMPARED_MIB, readChanges } from './changes.js';
import { type Compared, compare } from './compare.js';
import { type Commit, readCommit, readLog } from './log.js';
import { cutIntoPages, PAGE_FILES, type Page, type Paging } from './pages.js';
import { present } from './patch.js';
import { describeUnstagedRepositories, prepareDiff } from './pending.js';
import { toText } from './process.js';
import { findCommit, findRange, objectId, requireCommit, type Session, someOf } from './session.js';
import {
  changeName,
  type Head,
  noteSkippedFilters,
  readStatus,
  type StatusEntry,
  SUBMODULE_MODE,
} from './status.js';
import { findWithheld, withheldError } from './withheld.js';

export interface Inspection {
  readonly view: keyof typeof VIEWS;
  /** Checked and normalised. It picks the repository, and narrows the view. */
  readonly path: string;
  readonly ref: string;
  readonly staged: boolean;
  readonly offset: number;
  /** In commits, files or branches, and in lines for a patch or a file. */
  readonly limit?: number | undefined;
}

interface Fields extends Partial<Head>, Omit<Compared, 'files'> {
  readonly files?: { path: string; change?: string; staged?: string; unstaged?: string }[];
  readonly commits?: Commit[];
  readonly branches?: Branch[];
  readonly content?: string;
}

export type View = Page<Fields>;

type Pages = AsyncGenerator<View, void, void>;

export const VIEWS = { status, diff, log, show, file, branches };

const PAGE_COMMITS = 10;
const PAGE_BRANCHES = 50;

const pagesOf = <Item>(
  paging: Paging<Item, Fields>,
  { offset, limit }: Inspection,
  usualLimit = Infinity,
): Pages => cutIntoPages(paging, { offset, limit: limit ?? usualLimit });

async function* status(session: Session, request: Inspection): Pages {
  const { head, entries } = await readStatus(session);
  const { shown, hidden } = await lookAt(session, entries, request.path);
  const rows = shown.map(({ name, kind, staged, unstaged }) => ({
    path: session.pathOf(name),
    staged: changeName(staged),
    unstaged: kind === 'untracked' ? kind : changeName(unstaged),
  }));
  const toFields = (files: typeof rows) => ({
    ...head,
    filtered: hidden.length || undefined,
    files,
  });
  yield* pagesOf({ items: [rows], toFields }, request, PAGE_FILES);
}

async function* diff(session: Session, request: Inspection): Pages {
  const { path, ref } = request;
  const range = await findRange(session, ref);
  const now = await readStatus(session);
  const withheld = await findWithheld(session, now);
  if (range)
    return yield* pagesOf(await compare(session, { sides: [range], withheld, path }), request);

  const base = ref
    ? await requireCommit(session, ref)
    : (now.head.head ?? objectId(session, 'tree'));
  const sides = request.staged ? { sides: ['--cached', base] } : await againstDisk();
  const paging = await compare(session, { ...sides, withheld, path });
  yield* pagesOf(
    withFields(paging, () => now.head),
    request,
  );

  async function againstDisk() {
    const { shown, hidden } = await lookAt(session, now.entries, path);
    const unstaged = describeUnstagedRepositories(session, shown);
    if (unstaged) session.notes.add(unstaged);
    await prepareDiff(session, shown);
    const unlisted = hidden.filter(({ kind }) => kind === 'untracked').length;
    return { sides: [base], endsOnDisk: true, unlisted };
  }
}

/** Git itself skips commits, so this makes one page only. */
async function* log(
  session: Session,
  { path, ref, offset, limit = PAGE_COMMITS }: Inspection,
): Pages {
  assertProgramCanTake(session.folder, path);
  const revisions = ref
    ? ((await findRange(session, ref)) ?? (await requireCommit(session, ref)))
    : await findCommit(session, 'HEAD');
  if (!revisions) return yield { head: null, commits: [] };
  const found = await readLog(session, revisions, session.nameOf(path), {
    offset,
    count: limit + 1,
  });
  const paging = { items: [found], toFields: (commits: Commit[]) => ({ commits }) };
  for await (const page of cutIntoPages(paging, { offset: 0, limit })) {
    return yield { ...page, next_offset: page.next_offset && offset + page.next_offset };
  }
}

async function* show(session: Session, request: Inspection): Pages {
  const id = await requireCommit(session, request.ref || 'HEAD');
  const { commit, parents } = await readCommit(session, id);
  const sides = [parents[0] ?? objectId(session, 'tree'), id];
  if (session.prefix && (await readChanges(session, '--no-renames', ...sides)).length === 0) {
    session.notes.add('This commit changes nothing in the workdir. View "log" has those that do.');
    return yield { files: [], patch: '' };
  }
  if (parents.length > 1) session.notes.add('This is a merge, compared with its first parent.');
  const withheld = await findWithheld(session, await readStatus(session));
  const paging = await compare(session, { sides, withheld, path: request.path });
  yield* pagesOf(
    withFields(paging, (isFirst) => (isFirst ? { commits: [commit] } : {})),
    request,
  );
}

async function* file(session: Session, request: Inspection): Pages {
  const { folder, git } = session;
  const { path } = request;
  const ref = request.ref || 'HEAD';
  assertProgramCanTake(folder, path);
  const name = session.nameOf(path);
  const command = ['ls-tree', '--long', await requireCommit(session, ref), '--', toText(name)];
  const listed = path === session.root ? '0 tree' : await git.run(command);
  const [mode, type, blob = '', size] = listed.split(/\s+/);
  if (!type || (type === 'blob' && !session.shows(name))) {
    const detail = `does not exist in ${ref}. View "log" with this path finds where it did.`;
    throw pathError('PATH_NOT_FOUND', folder, path, detail);
  }
  if (type !== 'blob') throw pathError('NOT_A_FILE', folder, path, `is a folder in ${ref}.`);
  if (Number(size) > MAX_COMPARED_MIB * 2 ** 20) {
    throw pathError(
      'RESOURCE_TOO_LARGE',
      folder,
      path,
      `is over ${MAX_COMPARED_MIB} MiB in ${ref}.`,
    );
  }
  const withheld = await findWithheld(session, await readStatus(session));
  if (withheld.has(blob)) throw withheldError(session, path);
  const content = await git.run(['cat-file', 'blob', blob]);
  if (content.includes('\0'))
    throw pathError('BINARY_FILE', folder, path, `is not text in ${ref}.`);
  if (mode === '120000') session.notes.add('This is a symbolic link. `content` is its target.');
  yield* pagesOf(
    {
      items: [content.split(/(?<=\n)/)],
      present: (line) =>
        present(session, line.replace(/\n$/, '')) + (line.endsWith('\n') ? '\n' : ''),
      toFields: (lines) => ({ content: lines.join('') }),
    },
    request,
  );
}

async function* branches(session: Session, request: Inspection): Pages {
  const items = [await listBranches(session)];
  yield* pagesOf({ items, toFields: (some) => ({ branches: some }) }, request, PAGE_BRANCHES);
}

const withFields = (
  paging: Paging<string, Compared>,
  fieldsOf: (isFirst: boolean) => Fields,
): Paging<string, Fields> => ({
  ...paging,
  toFields: (lines, isFirst) => ({ ...fieldsOf(isFirst), ...paging.toFields(lines, isFirst) }),
});

/** Sorts the changes at or below `path` by the filters, and notes what git could not look into. */
async function lookAt(session: Session, entries: readonly StatusEntry[], path: string) {
  const { shows, pathOf } = session;
  const isInScope = ({ name }: { name: string }): boolean => isWithin(pathOf(name), path);
  const inScope = entries.filter(isInScope);
  const shown = inScope.filter(({ name }) => shows(name));
  const hasSubmodules = existsSync(join(session.folders.workTree, '.gitmodules'));
  const submodules = (hasSubmodules ? await listFiles(session) : []).filter(
    (version) => version.mode === SUBMODULE_MODE && shows(version.name) && isInScope(version),
  );
  const others = [...submodules, ...shown.filter(({ isRepository }) => isRepository)];
  const named = someOf([...new Set(others.map(({ name }) => pathOf(name)))]);
  if (named) {
    session.notes.add(
      `Submodules and inner repositories were not looked into: ${named}. Pass one as \`path\`.`,
    );
  }
  await noteSkippedFilters(
    session,
    shown.map(({ name }) => name),
  );
  return { shown, hidden: inScope.filter(({ name }) => !shows(name)) };
}
