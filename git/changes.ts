import { records } from './process.js';
import { emptyObject, type Session } from './session.js';
import { SUBMODULE_MODE } from './status.js';

/** One file of a diff. Names are as git prints them, and differ only in a rename. */
export interface Change {
  readonly letter: string;
  readonly oldName: string;
  readonly name: string;
  readonly blobs: readonly string[];
}

/** Reads the output of `--raw -z --no-abbrev`. */
export function parseChanges(output: string): Change[] {
  const fields = records(output).values();
  const changes: Change[] = [];
  for (const field of fields) {
    const [, , oldBlob = '', newBlob = '', status = ''] = field.split(' ');
    const oldName = String(fields.next().value);
    const name = status.startsWith('R') ? String(fields.next().value) : oldName;
    changes.push({ letter: status.charAt(0), oldName, name, blobs: [oldBlob, newBlob] });
  }
  return changes;
}

export interface Tracked {
  /** Content that only filtered files hold now. It stays filtered under any earlier name. */
  readonly filteredBlobs: ReadonlySet<string>;
  /** The paths of the submodules that pass the filters. */
  readonly submodules: readonly string[];
}

export async function readTracked(session: Session): Promise<Tracked> {
  const filteredBlobs = new Set<string>();
  const shownBlobs = [emptyObject(session, 'blob')];
  const submodules: string[] = [];
  for (const record of records(await session.git.run(['ls-files', '--stage', '-z']))) {
    const [mode, blob = ''] = record.split(' ', 2);
    const name = record.slice(record.indexOf('\t') + 1);
    if (!session.shows(name)) filteredBlobs.add(blob);
    else if (mode === SUBMODULE_MODE) submodules.push(session.pathOf(name));
    else shownBlobs.push(blob);
  }
  for (const blob of shownBlobs) filteredBlobs.delete(blob);
  return { filteredBlobs, submodules };
}

export const isShown = (session: Session, tracked: Tracked, change: Change): boolean =>
  session.shows(change.name) &&
  session.shows(change.oldName) &&
  !change.blobs.some((blob) => tracked.filteredBlobs.has(blob));
