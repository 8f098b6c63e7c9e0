import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, chownSync, linkSync, lstatSync, rmSync, type Stats } from 'node:fs';
import type { Server } from 'node:net';
import { dirname, join } from 'node:path';
import { messageOf, ServerFsError, systemCodeOf } from '../../contract/errors.js';
import { ensurePrivateDir } from '../../linux/private-dir.js';
import { dial, withAddress } from './address.js';

const PROBE_TIMEOUT_MS = 500;
const WRITABLE_BY_OTHERS = 0o022;

/** Makes `server` listen at `path`, for this user and the group `gid`. Returns the way to unlink it. */
export async function listenAt(
  server: Server,
  path: string,
  gid: number | undefined,
): Promise<() => void> {
  await vacateSocketPath(path, gid);
  // Node unlinks the name that it bound, whoever has it by then. So it binds a temporary name, and
  // the socket appears under the real one with its mode already set.
  const tempPath = join(dirname(path), `.${randomBytes(6).toString('hex')}.sock`);
  try {
    await withAddress(tempPath, (address) => once(server.listen(address), 'listening'));
    if (gid !== undefined) chownSync(tempPath, -1, gid);
    chmodSync(tempPath, gid === undefined ? 0o600 : 0o660);
    const own = lstatSync(tempPath);
    // `withAddress` refuses a name that is too long for any client to connect to.
    await withAddress(path, async () => linkSync(tempPath, path));
    return () => void unlinkIfSame(path, own);
  } catch (error) {
    server.close();
    if (systemCodeOf(error) === 'EEXIST') throw inUse(path, 'another process has just taken it');
    throw unsafe(`cannot listen on ${path}: ${messageOf(error)}.`);
  } finally {
    rmSync(tempPath, { force: true });
  }
}

/** Readies the socket's folder and removes a socket that a dead Bridge left. Throws if anything else is there. */
export async function vacateSocketPath(path: string, gid: number | undefined): Promise<void> {
  assertSafeFolder(dirname(path));
  ensurePrivateDir(dirname(path), 'SOCKET_DIRECTORY_UNSAFE', gid);
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found) return;
  if (!found.isSocket()) throw inUse(path, 'it is not a socket');
  if (found.uid !== process.geteuid?.()) throw inUse(path, `it belongs to user ${found.uid}`);
  if (!(await refusesConnections(path))) throw inUse(path, 'a process is listening there');
  if (!unlinkIfSame(path, found)) throw inUse(path, 'another process has just replaced it');
}

/** Refuses a folder that others can write, such as /tmp, and leaves its mode. A missing one is safe. */
export function assertSafeFolder(folder: string): void {
  let stats: Stats | undefined;
  try {
    stats = lstatSync(folder, { throwIfNoEntry: false });
  } catch (error) {
    throw unsafe(`the socket's folder cannot be reached: ${messageOf(error)}.`);
  }
  if (!stats) return;
  const remedy = 'Give the socket a folder of its own, with mode 0700.';
  if (!stats.isDirectory()) throw unsafe(`${folder} is a link or a file. ${remedy}`);
  if (stats.uid !== process.geteuid?.()) {
    throw unsafe(`${folder} belongs to user ${stats.uid}. ${remedy}`);
  }
  if (stats.mode & WRITABLE_BY_OTHERS) throw unsafe(`others can write to ${folder}. ${remedy}`);
}

async function refusesConnections(path: string): Promise<boolean> {
  try {
    (await dial(path, AbortSignal.timeout(PROBE_TIMEOUT_MS))).destroy();
    return false;
  } catch (error) {
    return systemCodeOf(error) === 'ECONNREFUSED';
  }
}

function unlinkIfSame(path: string, known: Stats): boolean {
  const now = lstatSync(path, { throwIfNoEntry: false });
  if (now && (now.ino !== known.ino || now.dev !== known.dev)) return false;
  rmSync(path, { force: true });
  return true;
}

const unsafe = (message: string): ServerFsError =>
  new ServerFsError('SOCKET_DIRECTORY_UNSAFE', message);

const inUse = (path: string, cause: string): ServerFsError =>
  new ServerFsError(
    'SOCKET_PATH_IN_USE',
    `${path} is taken: ${cause}. Stop or remove what has it, or choose another socket path.`,
  );
