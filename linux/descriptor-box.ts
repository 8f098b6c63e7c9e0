// A way to make another process hold open files, and so their locks, after it has started.
//
// The box is a Unix socket. Descriptors that are sent to it (`SCM_RIGHTS` in unix(7)) stay open in
// its queue until they are received or the socket closes. The holder never reads it, so it has them
// from the moment that they are sent until it exits, whatever becomes of the sender.
import { closeSync } from 'node:fs';
import { systemCodeOf } from '../contract/errors.js';
import { addressOf, systemCall } from './libc.js';

export interface DescriptorBox {
  /** For the holder to inherit. The caller closes its own copy. */
  readonly holderFd: number;
  /** Does nothing if the holder has gone. */
  put(fds: readonly number[]): void;
  /** What was put stays with the holder. Safe to call twice. */
  close(): void;
}

const socketpair = systemCall('int socketpair(int domain, int type, int protocol, _Out_ int *fds)');
const sendmsg = systemCall('long sendmsg(int fd, void *message, int flags)');
const AF_UNIX = 1;
const SOCK_STREAM = 1;
const SOCK_CLOEXEC = 0o2000000;
const SOL_SOCKET = 1;
const SCM_RIGHTS = 1;
const SCM_MAX_FD = 253;
const MSG_NOSIGNAL = 0x4000;

export function createDescriptorBox(): DescriptorBox {
  const ends = new Int32Array(2);
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  const [senderFd = -1, holderFd = -1] = ends;
  let isClosed = false;
  return {
    holderFd,
    put(fds) {
      if (isClosed) throw new Error('the descriptor box is closed');
      try {
        for (let at = 0; at < fds.length; at += SCM_MAX_FD) {
          sendmsg(senderFd, messageWith(fds.slice(at, at + SCM_MAX_FD)), MSG_NOSIGNAL);
        }
      } catch (error) {
        if (systemCodeOf(error) !== 'EPIPE') throw error;
      }
    },
    close() {
      if (!isClosed) closeSync(senderFd);
      isClosed = true;
    },
  };
}

// One buffer holds a `struct msghdr` and all that it points to. The offsets are for x64 and arm64.
const MSG_IOV = 16;
const MSG_CONTROL = 32;
const IOVEC = 56;
/** A stream socket carries descriptors only beside at least one byte. */
const BYTE = 72;
const CMSGHDR = 80;
const CMSG_LEVEL = CMSGHDR + 8;
const CMSG_TYPE = CMSGHDR + 12;
const CMSG_DATA = CMSGHDR + 16;

function messageWith(fds: readonly number[]): Buffer {
  const controlBytes = CMSG_DATA - CMSGHDR + 4 * fds.length;
  const message = Buffer.alloc(CMSGHDR + Math.ceil(controlBytes / 8) * 8);
  const writePointerAndLength = (at: number, target: number, length: number): void => {
    message.writeBigUInt64LE(addressOf(message) + BigInt(target), at);
    message.writeBigUInt64LE(BigInt(length), at + 8);
  };
  writePointerAndLength(MSG_IOV, IOVEC, 1);
  writePointerAndLength(IOVEC, BYTE, 1);
  writePointerAndLength(MSG_CONTROL, CMSGHDR, message.length - CMSGHDR);
  message.writeBigUInt64LE(BigInt(controlBytes), CMSGHDR);
  message.writeInt32LE(SOL_SOCKET, CMSG_LEVEL);
  message.writeInt32LE(SCM_RIGHTS, CMSG_TYPE);
  for (const [index, fd] of fds.entries()) message.writeInt32LE(fd, CMSG_DATA + 4 * index);
  return message;
}
