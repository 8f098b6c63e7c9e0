// Content that only filtered files hold now stays filtered under any name that it had before.
import { existsSync, linkSync, renameSync } from 'node:fs';
import { pathError } from '../files/errors.js';
import { isVisible } from '../files/filters.js';
import { readIfPresent, toBuffer, toByteString } from '../files/ignore/bytes.js';
import { listFiles, readChanges } from './changes.js';
import { intendToAdd, isGone } from './pending.js';
import { records, toText } from './process.js';
import { objectId, type Session } from './session.js';
import type { Status } from './status.js';

export interface Withheld {
  /** Whether a blob's content may not be shown. */
  has(blob: string): boolean;
  /** Withholds one more, unless a file that passes the filters holds it now. */
  add(blob: string): void;
}

export async function findWithheld(session: Session, status: Status): Promise<Withheld> {
  const changed = new Set(
    status.entries.filter(({ unstaged }) => unstaged !== '.').map(({ name }) => name),
  );
  const filtered = new Set<string>();
  const shown = new Set([objectId(session, 'blob')]);
  for (const { name, blob } of await listFiles(session)) {
    if (!session.shows(name)) filtered.add(blob);
    else if (!changed.has(name)) shown.add(blob);
  }
  const onDisk: string[] = [];
  for (const name of await filteredOnDisk(session, [
    ...new Set(status.entries.map(({ name }) => name)),
    ...status.ignored,
  ])) {
    const blobs = blobsOf(session, name);
    for (const blob of blobs) filtered.add(blob);
    if (blobs.length > 0) onDisk.push(name);
  }
  for (const blob of await movedTo(session, status, onDisk)) filtered.add(blob);
  return {
    has: (blob) => filtered.has(blob) && !shown.has(blob),
    add: (blob) => void filtered.add(blob),
  };
}

/** A folder such as `.venv` can hold any number, so those nearest the top are taken. */
const MAX_READ_FILES = 1000;
const MAX_READ_BYTES = 2 ** 20;

/** The filtered files among `names`, and those in the denied folders among them. */
async function filteredOnDisk(session: Session, names: readonly string[]): Promise<string[]> {
  const { folder, git } = session;
  const filtered = names.filter((name) => !session.shows(name.replace(/\/$/, '')));
  const withDotfiles = { ...folder, filters: { ...folder.filters, allow_hidden: true } };
  const folders = filtered
    .filter(
      (name) => name.endsWith('/') && !isVisible(withDotfiles, session.pathOf(name.slice(0, -1))),
    )
    .slice(0, MAX_READ_FILES)
    .map(toText);
  const inside =
    folders.length > 0 ? await git.run(['ls-files', '--others', '-z', '--', ...folders]) : '';
  const depthOf = (name: string): number => name.split('/').length;
  return [...filtered, ...records(inside)]
    .sort((one, other) => depthOf(one) - depthOf(other))
    .slice(0, MAX_READ_FILES);
}

/** The ids that git may have given a file's content, with and without converting its line endings. */
function blobsOf(session: Session, name: string): string[] {
  const path = `${toByteString(session.folders.workTree)}/${name}`;
  const content = readIfPresent(path, { maxBytes: MAX_READ_BYTES, followLink: false });
  if (!content) return [];
  const converted = toBuffer(content.toString('latin1').replaceAll('\r\n', '\n'));
  return [content, converted].map((bytes) => objectId(session, 'blob', bytes));
}

/** The last committed content of the files that git takes to be renamed, and edited, to `names`. */
async function movedTo(
  session: Session,
  { head, entries }: Status,
  names: readonly string[],
): Promise<string[]> {
  const isAnyGone = entries.some((entry) => isGone(entry) && session.shows(entry.name));
  if (!head.head || !isAnyGone || names.length === 0) return [];
  // Git replaces its index and never writes in it, so a second link keeps it as it was.
  const { index } = session.git;
  if (!existsSync(index)) return [];
  linkSync(index, `${index}.kept`);
  await intendToAdd(session, names);
  const renames = await readChanges(session, '-M', '--diff-filter=R', head.head);
  renameSync(`${index}.kept`, index);
  return renames.filter(({ name }) => !session.shows(name)).map(({ oldBlob }) => oldBlob);
}

export const withheldError = ({ folder }: Session, path: string): Error =>
  pathError('DENIED_PATH', folder, path, 'had content there that only a filtered file has now.');
