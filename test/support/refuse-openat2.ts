import { constants } from 'node:os';

/** Node arguments that have the kernel refuse `openat2`, as an old one or a container profile does. */
export function refusingOpenat2(code: 'ENOSYS' | 'EPERM') {
  const script = `
    import { createRequire } from 'node:module';
    const koffi = createRequire(${JSON.stringify(import.meta.url)})('koffi');
    const libc = koffi.load(null);
    const prctl = libc.func('int prctl(int, long, long, long, long)');
    const install = libc.func('int prctl(int, long, void *, long, long)');
    const step = (op, ifFalse, k) => BigInt(op) | (BigInt(ifFalse) << 24n) | (BigInt(k) << 32n);
    // Load the call's number; if it is 437, fail it; else allow it.
    const filter = BigUint64Array.of(
      step(0x20, 0, 0), step(0x15, 1, 437),
      step(0x06, 0, 0x50000 + ${constants.errno[code]}), step(0x06, 0, 0x7fff0000),
    );
    const [NO_NEW_PRIVS, SECCOMP, FILTER] = [38, 22, 2];
    prctl(NO_NEW_PRIVS, 1, 0, 0, 0);
    install(SECCOMP, FILTER, BigUint64Array.of(4n, koffi.address(filter)), 0, 0);
    libc.func('long syscall(long, long, long, long, long)')(437, 0, 0, 0, 0);
    if (koffi.errno() !== ${constants.errno[code]}) throw new Error('openat2 is not refused');
  `;
  return ['--import', `data:text/javascript,${encodeURIComponent(script)}`];
}
