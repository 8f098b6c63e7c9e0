import { lstatSync } from 'node:fs';
import { basename } from 'node:path';
import { ServerFsError } from '../contract/errors.js';

/**
 * An open file that is deleted or replaced still takes writes, which are lost when it is closed.
 * The returned function throws if that has happened to one of `paths`, which must be open now.
 */
export function createStateCheck(paths: readonly string[]): () => void {
  const files = paths.map((path) => ({ path, id: idOf(path) }));
  return () => {
    const lost = files.find(({ path, id }) => idOf(path) !== id);
    if (!lost) return;
    throw new ServerFsError(
      'STATE_UNUSABLE',
      `${basename(lost.path)} in the Bridge's state folder was deleted, moved or replaced while the Bridge ran, so new work would be lost. Ask the person at the server to restart ServerFS.`,
    );
  };
}

function idOf(path: string): string | undefined {
  try {
    const { dev, ino } = lstatSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return undefined;
  }
}
