import { writeFileSync } from 'node:fs';
import type { ByteString } from '../../files/ignore/bytes.js';
import { GitExit } from '../../git/process.js';
import type { SafeGit } from '../../git/safe-git.js';

export interface Staged {
  readonly id: string;
  /** The file's, when git last wrote it or found it clean. Zero if git has forgotten that. */
  readonly changedAt: number;
}

export type Index = ReadonlyMap<ByteString, Staged>;

const ENTRY = /^\d+ (\w+) \d\t([^\0]*)\0 {2}ctime: (\d+):(\d+)$/gm;

/** The repository's own index, or one with the given bytes. A damaged one has no entries. */
export async function readIndex(
  git: SafeGit,
  only: readonly string[],
  bytes?: Buffer,
): Promise<Index> {
  const file = bytes ? `${git.index}-other` : git.index;
  if (bytes) writeFileSync(file, bytes);
  const args = ['ls-files', '--stage', '--debug', '-z', '--', ...only];
  const listing = await git.run(args, { env: { GIT_INDEX_FILE: file } }).catch(emptyOnExit);
  return new Map(
    Array.from(listing.matchAll(ENTRY), ([, id = '', name = '', seconds, nanoseconds]) => [
      name,
      { id, changedAt: Number(seconds) * 1000 + Number(nanoseconds) / 1e6 },
    ]),
  );
}

export function emptyOnExit(error: unknown): string {
  if (error instanceof GitExit) return '';
  throw error;
}
