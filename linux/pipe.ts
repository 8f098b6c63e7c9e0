import { systemCall } from './libc.js';

const pipe2 = systemCall('int pipe2(_Out_ int *fds, int flags)');
const O_CLOEXEC = 0o2000000;

/**
 * A real pipe. What Node calls a pipe is a socket, which a script cannot open again by name, as it
 * does in `echo failed > /dev/stderr`.
 */
export function createPipe(): { readonly readEnd: number; readonly writeEnd: number } {
  const fds = new Int32Array(2);
  pipe2(fds, O_CLOEXEC);
  const [readEnd = -1, writeEnd = -1] = fds;
  return { readEnd, writeEnd };
}
