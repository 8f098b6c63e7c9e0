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

/** Commits, each with the first line of its message. `name` narrows them to one path. */
export async function readLog(
  session: Session,
  revisions: string,
  name: string,
  { offset, count }: { readonly offset: number; readonly count: number },
): Promise<Commit[]> {
  const page = [`--skip=${offset}`, `--max-count=${count}`];
  const args = [...logCommand('%s'), ...page, revisions, '--', ...(name ? [toText(name)] : [])];
  const found = records(await session.git.run(args));
  if (found.length < count) noteIfShallow(session);
  return found.map((record) => parse(session, record, MAX_FIELD).commit);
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
