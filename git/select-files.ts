import { pathError } from '../files/errors.js';
import { statEntry } from '../files/open.js';
import { isWithin } from '../files/path.js';
import { refusal } from './errors.js';
import { isTakenFromDisk, preferDeletions } from './pending.js';
import { type Session, someOf } from './session.js';
import { assertNoFilterProgram, type StatusEntry } from './status.js';

export function assertInRepository({ folder, root }: Session, path: string): void {
  if (isWithin(path, root)) return;
  const detail = `is not in the repository at ${root}. \`paths\` are relative to the workdir root.`;
  throw pathError('INVALID_REQUEST', folder, path, detail);
}

/** The changes at or below `paths` that pass the filters. Refuses those that cannot be committed. */
export async function selectFiles(
  session: Session,
  entries: readonly StatusEntry[],
  paths: readonly string[],
): Promise<StatusEntry[]> {
  const { folder, notes } = session;
  const isUnder = ({ name }: StatusEntry, path: string): boolean =>
    isWithin(session.pathOf(name), path);
  const named = entries.filter((entry) => paths.some((path) => isUnder(entry, path)));
  const shown = named.filter(({ name }) => session.shows(name));
  for (const path of paths) {
    assertInRepository(session, path);
    if (!shown.some((entry) => isUnder(entry, path)) && !statEntry(folder, path)) {
      throw pathError(
        'PATH_NOT_FOUND',
        folder,
        path,
        'does not exist, and is not a tracked file that was deleted. Nothing was committed.',
      );
    }
  }
  if (named.length > shown.length) {
    notes.add(
      `Changed files that the workdir's filters hide were not committed: ${named.length - shown.length}.`,
    );
  }
  const pathsOf = (some: readonly StatusEntry[]): string =>
    someOf(some.map(({ name }) => session.pathOf(name)));
  const conflicts = pathsOf(shown.filter(({ kind }) => kind === 'conflict'));
  if (conflicts) {
    const detail = `has conflicts that the person at the server must mark as resolved: ${conflicts}.`;
    throw refusal(session, 'GIT_OPERATION_IN_PROGRESS', detail);
  }
  const files = preferDeletions(session, shown);
  const kept = files
    .filter((entry) => isTakenFromDisk(entry) && entry.unstaged !== 'D')
    .map(({ name }) => name);
  await assertNoFilterProgram(session, kept);
  return files;
}
