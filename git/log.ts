import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { records, toText } from './process.js';
import type { Session } from './session.js';

export interface Commit {
  readonly commit: string;
  readonly author: string;
  readonly date: string;
  readonly message: string;
  /** The branches and tags that point at it. */
  readonly refs?: string;
}

/** A page of commits, each with the first line of its message. `name` narrows it to one path. */
export async function readLog(
  session: Session,
  revisions: string,
  name: string,
  offset: number,
): Promise<{ commits: Commit[]; next_offset?: number }> {
  const page = [`--skip=${offset}`, `--max-count=${PAGE_COMMITS + 1}`];
  const args = [...logCommand('%s'), ...page, revisions, '--', ...(name ? [name] : [])];
  const found = records(await session.git.run(args));
  const commits = found
    .slice(0, PAGE_COMMITS)
    .map((record) => parse(session, record, MAX_FIELD).commit);
  if (found.length > PAGE_COMMITS) return { commits, next_offset: offset + PAGE_COMMITS };
  noteIfShallow(session);
  return { commits };
}

export async function readCommit(
  session: Session,
  id: string,
): Promise<{ commit: Commit; parents: string[] }> {
  const [record = ''] = records(await session.git.run([...logCommand('%B'), '-1', id, '--']));
  const found = parse(session, record, MAX_MESSAGE);
  if (found.parents.length === 0) noteIfShallow(session);
  return found;
}

const PAGE_COMMITS = 30;
const MAX_FIELD = 300;
const MAX_MESSAGE = 16_000;

const logCommand = (message: string): string[] => [
  'log',
  '-z',
  `--format=%H%n%P%n%an <%ae>%n%aI%n%D%n${message}`,
];

function parse(
  { notes }: Session,
  record: string,
  maxMessage: number,
): { commit: Commit; parents: string[] } {
  const [commit = '', parents = '', author = '', date = '', refs, ...lines] =
    toText(record).split('\n');
  const cut = (text: string, length: number): string => {
    if (text.length <= length) return text;
    notes.add('Long text of a commit is cut, and ends with "[cut]".');
    return `${text.slice(0, length).toWellFormed()}[cut]`;
  };
  return {
    parents: parents ? parents.split(' ') : [],
    commit: {
      commit,
      author: cut(author, MAX_FIELD),
      date,
      message: cut(lines.join('\n').trimEnd(), maxMessage),
      ...(refs && { refs: cut(refs, MAX_FIELD) }),
    },
  };
}

function noteIfShallow({ folders, notes }: Session): void {
  if (!existsSync(join(folders.commonDir, 'shallow'))) return;
  notes.add(
    'This is a shallow clone. Its oldest commit seems to add every file, but is not the first.',
  );
}
