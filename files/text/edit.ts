import type { Log } from '../../contract/log.js';
import type { Folder } from '../../settings/settings.js';
import { checkAll } from '../check-all.js';
import { pathError, writeError } from '../errors.js';
import { type Opened, openFile, withOpened } from '../open.js';
import { assertReplaceable, replaceFile } from '../write/files.js';
import { replaceFiles } from '../write/replace-files.js';
import { DiffMaker } from './diff.js';
import { type EditRequest, type Rewritten, rewrite } from './rewrite.js';

export interface Edited extends Rewritten {
  readonly request: EditRequest;
  readonly revision: string;
}

/** Applies all the edits or none. */
export async function editFile(folder: Folder, request: EditRequest, log: Log): Promise<Edited> {
  const edited = await replaceFile(folder, request.path, request.expectedRevision, log, (file) =>
    rewrite(folder, file, request, new DiffMaker()),
  );
  return { ...edited, request };
}

/** What `editFile` would do. */
export const previewEdit = (folder: Folder, request: EditRequest): Promise<Edited> =>
  withOpened(openFile, folder, request.path, (file) =>
    preview(folder, file, request, new DiffMaker()),
  );

/** Edits several files, and writes none unless the edits of all apply. */
export async function editFiles(
  folder: Folder,
  requests: readonly EditRequest[],
  log: Log,
  signal: AbortSignal,
): Promise<Edited[]> {
  const previews = await previewEdits(folder, requests, signal);
  signal.throwIfAborted();
  const replacements = previews.map((edited) => ({ ...edited, path: edited.request.path }));
  return replaceFiles(folder, replacements, log);
}

/** What `editFiles` would do. */
export function previewEdits(
  folder: Folder,
  requests: readonly EditRequest[],
  signal: AbortSignal,
): Promise<Edited[]> {
  const diffs = new DiffMaker();
  const seen = new Set<string>();
  return checkAll(requests, (request) =>
    withOpened(openFile, folder, request.path, async (file) => {
      signal.throwIfAborted();
      // By inode, since a mount can give one file two paths. Hard links have their own refusal.
      const { dev, ino, nlink } = file.stats;
      if (nlink === 1n && seen.has(`${dev}:${ino}`)) {
        const detail = 'is in `files` twice. Put all of its edits in one entry.';
        throw pathError('INVALID_REQUEST', folder, request.path, detail);
      }
      seen.add(`${dev}:${ino}`);
      return preview(folder, file, request, diffs);
    }),
  );
}

async function preview(
  folder: Folder,
  file: Opened,
  request: EditRequest,
  diffs: DiffMaker,
): Promise<Edited> {
  try {
    assertReplaceable(folder, request.path, file, request.expectedRevision);
  } catch (error) {
    throw writeError(error, folder, request.path);
  }
  const rewritten = await rewrite(folder, file, request, diffs);
  return { ...rewritten, request, revision: request.expectedRevision };
}
