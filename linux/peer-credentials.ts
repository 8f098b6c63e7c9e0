import type { Socket } from 'node:net';
import { systemCall } from './libc.js';

export interface PeerCredentials {
  readonly pid: number;
  readonly uid: number;
  readonly gid: number;
}

const getsockopt = systemCall(
  'int getsockopt(int fd, int level, int name, void *value, void *length)',
);
const SOL_SOCKET = 1;
const SO_PEERCRED = 17;

/** Who connected to a Unix socket, as the kernel recorded it. `undefined` if it cannot tell. */
export function peerCredentials(socket: Socket): PeerCredentials | undefined {
  // Node has no public way to a socket's descriptor. A test pins this private one.
  const fd = (socket as { _handle?: { fd?: number } | null })._handle?.fd ?? -1;
  const ucred = new Uint32Array(3);
  try {
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, ucred, Uint32Array.of(ucred.byteLength));
  } catch {
    return undefined;
  }
  const [pid = 0, uid = -1, gid = -1] = ucred;
  return { pid, uid, gid };
}
