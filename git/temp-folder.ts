import { lstat, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/**
 * A private folder for git's config, which the caller removes. Whoever can write in it can run a
 * program. File tools refuse its name. Agents' sandboxes may write in /tmp, so that is used only if
 * `parent` cannot be.
 */
export async function makeTempFolder(parent = '/dev/shm'): Promise<string> {
  const folder = await mkdtemp(join(parent, PREFIX)).catch(() => mkdtemp(join(tmpdir(), PREFIX)));
  await removeAbandoned(dirname(folder), (await lstat(folder)).mtimeMs);
  return folder;
}

const PREFIX = '.serverfs-tmp-git-';
const ABANDONED_AFTER_MS = 3_600_000;

/** A killed server leaves its folder behind. One that cannot be removed now fails no call. */
async function removeAbandoned(parent: string, now: number): Promise<void> {
  const names = await readdir(parent).catch(() => []);
  const paths = names.filter((name) => name.startsWith(PREFIX)).map((name) => join(parent, name));
  await Promise.allSettled(
    paths.map(async (path) => {
      const { uid, mtimeMs } = await lstat(path);
      const isAbandoned = uid === process.getuid?.() && now - mtimeMs > ABANDONED_AFTER_MS;
      if (isAbandoned) await rm(path, { recursive: true });
    }),
  );
}
