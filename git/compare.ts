import { isWithin } from '../files/path.js';
import { type Change, readChanges } from './changes.js';
import { type Paging, someFiles } from './pages.js';
import { present, readPatch } from './patch.js';
import { type Session, someOf } from './session.js';
import { changeName } from './status.js';
import type { Withheld } from './withheld.js';

interface Comparison {
  /** What `git diff` is to compare. */
  readonly sides: readonly string[];
  /** The new side is the work tree, whose files the file tools show anyway. */
  readonly endsOnDisk?: boolean;
  readonly withheld: Withheld;
  readonly path: string;
  /** Filtered changes that git does not find, since it does not track their files. */
  readonly unlisted?: number;
}

export interface Compared {
  /** Only on the first page. */
  readonly files?: { path: string; change?: string; from?: string }[];
  readonly patch?: string;
  readonly filtered?: number;
}

/** The lines of what `git diff` says at or below `path`, through the filters. */
export async function compare(
  session: Session,
  { sides, endsOnDisk, withheld, path, unlisted = 0 }: Comparison,
): Promise<Paging<string, Compared>> {
  const { shows, pathOf, notes } = session;
  // The whole folder is compared, or `path` could hide that a file was renamed to a filtered one.
  let options = ['-M', ...sides];
  let all = await readChanges(session, ...options);
  const crossing = all.filter(({ name, oldName }) => shows(name) !== shows(oldName));
  for (const change of crossing) withheld.add(shows(change.name) ? change.blob : change.oldBlob);
  // A commit can take one side of such a rename, so the diff must show that side alone.
  if (endsOnDisk && crossing.length > 0) {
    options = ['--no-renames', ...sides];
    all = await readChanges(session, ...options);
  }

  const isOpen = ({ oldBlob, blob }: Change): boolean =>
    !withheld.has(oldBlob) && (endsOnDisk || !withheld.has(blob));
  const inScope = all.filter(({ name, oldName }) =>
    [name, oldName].some((one) => isWithin(pathOf(one), path)),
  );
  const named = inScope.filter(({ name, oldName }) => shows(name) && shows(oldName));
  const wanted = named.filter(isOpen);
  const listed = endsOnDisk ? named : wanted;
  const unpatched = someOf(listed.filter((one) => !isOpen(one)).map(({ name }) => pathOf(name)));
  if (unpatched) {
    notes.add(`The patch leaves out these, whose old content is now filtered: ${unpatched}.`);
  }
  const rows = listed.map(({ letter, name, oldName }) => ({
    path: pathOf(name),
    change: changeName(letter),
    from: oldName === name ? undefined : pathOf(oldName),
  }));
  const files = someFiles(notes, rows);
  const filtered = inScope.length - wanted.length + unlisted || undefined;
  return {
    items: readPatch(session, options, all, new Set(wanted)),
    present: (line) => `${present(session, line)}\n`,
    toFields: (lines, isFirst) => ({ filtered, ...(isFirst && { files }), patch: lines.join('') }),
  };
}
