import { messageOf, ServerFsError } from '../../contract/errors.js';
import type { Log } from '../../contract/log.js';
import type { Folder } from '../../settings/settings.js';
import { type Replacement, replaceFile } from './files.js';
import { oneAtATime } from './one-at-a-time.js';

/**
 * Replaces different files, in order. All the new content is on disk before the first file
 * changes, so a full disk changes none. If a rename fails, the error says which files did change.
 */
export async function replaceFiles<File extends Replacement>(
  folder: Folder,
  files: readonly File[],
  log: Log,
): Promise<File[]> {
  const replaced: File[] = [];

  // Each file waits, ready but not yet renamed, until the files before it have been replaced.
  async function replaceUpTo(index: number): Promise<void> {
    const file = files[index];
    if (!file) return;
    const revision = await replaceFile(folder, file, log, () => replaceUpTo(index - 1));
    replaced.push({ ...file, revision });
  }

  try {
    // One at a time, or two calls could each hold a file that the other waits for.
    if (files.length === 1) await replaceUpTo(0);
    else await oneAtATime('several files', () => replaceUpTo(files.length - 1));
    return replaced;
  } catch (error) {
    const outcome = describeOutcome(replaced, files.slice(replaced.length));
    if (error instanceof ServerFsError) {
      throw new ServerFsError(error.code, `${error.message}\n${outcome}`);
    }
    log.warn('replace_files_failed', { workdir: folder.alias, cause: messageOf(error) });
    throw new ServerFsError('MUTATION_IO_ERROR', `a write failed unexpectedly.\n${outcome}`);
  }
}

function describeOutcome(replaced: readonly Replacement[], left: readonly Replacement[]): string {
  if (replaced.length === 0) return 'No file was changed.';
  const changed = replaced.map(({ path, revision }) => `${JSON.stringify(path)} (now ${revision})`);
  return [
    `The call stopped part way. These files WERE changed: ${changed.join(', ')}.`,
    `These were not: ${left.map(({ path }) => JSON.stringify(path)).join(', ')}. Send only their edits again.`,
  ].join('\n');
}
