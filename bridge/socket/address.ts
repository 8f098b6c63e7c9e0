import { once } from 'node:events';
import { createConnection, type Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import { DirectoryHandle } from '../../linux/directory-handle.js';

/** What fits in `sockaddr_un`. Node 20 truncates a longer path without an error. */
const MAX_ADDRESS_BYTES = 107;

/** Connects to the socket at `path`. Aborting `signal` closes the connection, then or later. */
export const dial = (path: string, signal: AbortSignal): Promise<Socket> =>
  withAddress(path, async (address) => {
    signal.throwIfAborted();
    const socket = createConnection({ path: address, signal });
    // Whoever reads the socket learns of its errors from the read.
    socket.on('error', () => {});
    await once(socket, 'connect');
    return socket;
  });

/** Calls `use` with an address for `path` that the kernel accepts, however deep its folder is. */
export async function withAddress<T>(
  path: string,
  use: (address: string) => Promise<T>,
): Promise<T> {
  if (fits(path)) return use(path);
  const folder = DirectoryHandle.open(dirname(path), { followLink: true });
  try {
    const address = `${folder.path}/${basename(path)}`;
    if (!fits(address)) throw new Error("the socket's file name is too long. Keep it to 80 bytes");
    return await use(address);
  } finally {
    folder.close();
  }
}

const fits = (address: string): boolean => Buffer.byteLength(address) <= MAX_ADDRESS_BYTES;
