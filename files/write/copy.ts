import type { Log } from '../../contract/log.js';
import type { Folder } from '../../settings/settings.js';
import { openFile, withOpened } from '../open.js';
import { readBytes } from '../read-bytes.js';
import { assertUnchanged } from '../revision.js';
import { createFile } from './files.js';

/** Copies a regular file of any size, with its permission bits, to a free name. */
export function copyFile(
  folder: Folder,
  { from, to }: { readonly from: string; readonly to: string },
  log: Log,
  signal: AbortSignal,
): Promise<{ size: number; revision: string }> {
  return withOpened(openFile, folder, from, async (source) => {
    const size = Number(source.stats.size);
    async function* chunks(): AsyncGenerator<Buffer> {
      const buffer = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES));
      for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
        signal.throwIfAborted();
        yield await readBytes(folder, from, source, buffer.subarray(0, size - offset), offset);
      }
      assertUnchanged(folder, from, source);
    }
    const mode = Number(source.stats.mode) & 0o777;
    return { size, revision: await createFile(folder, to, chunks(), log, mode) };
  });
}

const CHUNK_BYTES = 1_048_576;
