import type { Log } from '../../contract/log.js';
import type { Folder } from '../../settings/settings.js';
import { checkAll } from '../check-all.js';
import { pathError, writeError } from '../errors.js';
import { openFile, withOpened } from '../open.js';
import { assertReplaceable } from '../write/files.js';
import { replaceFiles } from '../write/replace-files.js';
import { DiffMaker } from './diff.js';
import { type EditRequest, type Rewritten, rewrite } from './rewrite.js';

export interface Edited extends Rewritten {
  readonly request: EditRequest;
  readonly path: string;
  readonly revision: string;
}

/** Edits files, and writes none unless the edits of all apply. */
export async function editFiles(
  folder: Folder,
  requests: readonly EditRequest[],
  log: Log,
  signal: AbortSignal,
): Promise<Edited[]> {
  const previews = await previewEdits(folder, requests, signal);
  signal.throwIfAborted();
  return replaceFiles(folder, previews, log);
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
      const { path, expectedRevision: revision } = request;
      // By inode, since a mount can give one file two paths. Hard links have their own refusal.
      const { dev, ino, nlink } = file.stats;
      if (nlink === 1n && seen.has(`${dev}:${ino}`)) {
        const detail = 'is in `files` twice. Put all of its edits in one entry.';
        throw pathError('INVALID_REQUEST', folder, path, detail);
      }
      seen.add(`${dev}:${ino}`);
      try {
        assertReplaceable(folder, path, file, revision);
      } catch (error) {
        throw writeError(error, folder, path);
      }
      return { ...(await rewrite(folder, file, request, diffs)), request, path, revision };
    }),
  );
}
