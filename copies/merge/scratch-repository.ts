// A repository that lives for one merge. It holds only the files that the merge is about.
import { createHash } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { type ByteString, toBuffer, toByteString } from '../../files/ignore/bytes.js';
import { initRepository, type SafeGit, withSafeGit } from '../../git/safe-git.js';
import { makeTempFolder } from '../../git/temp-folder.js';
import type { Objects } from '../../history/store/objects.js';
import { spellPath } from '../../linux/names.js';
import { toMergeable } from './utf-16.js';
import type { Side, Version } from './version.js';

export interface MergeSite {
  readonly objects: Objects;
  /** A private folder on a disk, for the repository. */
  readonly scratchDir: string;
  readonly signal: AbortSignal;
}

export interface Scratch {
  readonly git: SafeGit;
  readonly workTree: string;
  /** The version that has this id in git. Content that a merge made has none. */
  readonly versions: ReadonlyMap<string, Version>;
}

/** Git gets only the hash of a larger file, and so takes it whole from one side. */
export const MAX_MERGED_BYTES = 2 ** 24;
export const GIT_SECONDS = 300;

/** Commits each side to a branch of its name. The first is the parent of the others. */
export async function withScratch<T>(
  { objects, scratchDir, signal }: MergeSite,
  sides: Readonly<Record<string, Side>>,
  use: (scratch: Scratch) => Promise<T>,
): Promise<T> {
  const workTree = await makeTempFolder(scratchDir);
  const versions = new Map<string, Version>();
  try {
    const folders = await initRepository(workTree, '--initial-branch=workdir');
    return await withSafeGit(folders, { signal, lenders: 'any' }, async (git) => {
      const input = describeCommits(objects, sides, versions);
      const args = ['-c', 'fastimport.unpackLimit=0', 'fast-import', '--quiet'];
      await git.run(args, { input, seconds: GIT_SECONDS });
      return use({ git, workTree, versions });
    });
  } finally {
    await rm(workTree, { recursive: true, force: true });
  }
}

export const contentOf = (objects: Objects, { hash, size, inode }: Version): Buffer =>
  hash !== undefined && size <= MAX_MERGED_BYTES
    ? toMergeable(objects.get(hash))
    : Buffer.from(`\0${hash ?? inode}`);

/** The input of `git fast-import`. */
async function* describeCommits(
  objects: Objects,
  sides: Readonly<Record<string, Side>>,
  versions: Map<string, Version>,
): AsyncGenerator<Buffer> {
  const marks = new Map<string | Version, number>();
  let parent = '';
  for (const [name, side] of Object.entries(sides)) {
    let files = '';
    for (const [path, version] of side) {
      const key = version.hash ?? version;
      if (!marks.has(key)) {
        const bytes = contentOf(objects, version);
        marks.set(key, marks.size + 1);
        const id = createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
        versions.set(id, version);
        yield toBuffer(`blob\nmark :${marks.size}\ndata ${bytes.length}\n`);
        yield bytes;
      }
      files += `M ${gitModeOf(version)} :${marks.get(key)} ${quote(toGitPath(path))}\n`;
    }
    const head = `commit refs/heads/${name}\ncommitter ServerFS <> 0 +0000\ndata ${name.length}\n`;
    yield toBuffer(`${head}${name}\n${parent}deleteall\n${files}\n`);
    parent ||= `from refs/heads/${name}\n`;
  }
}

export function gitModeOf({ kind, mode }: Version): string {
  if (kind === 'link') return '120000';
  return mode & 0o100 ? '100755' : '100644';
}

/** A name that git would refuse or obey gets a `%` in front, and is merged like any other. */
export const toGitPath = (path: string): ByteString =>
  toByteString(path).replaceAll(/(?<=^|\/)(?=%|\.git(?:attributes|modules)?(?:\/|$))/gi, '%');

export const fromGitPath = (path: ByteString): string =>
  spellPath(toBuffer(path.replaceAll(/(?<=^|\/)%/g, '')));

export const quote = (text: ByteString): ByteString =>
  `"${text.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
