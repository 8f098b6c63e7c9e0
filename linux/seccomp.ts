// A mount protects a file only from processes whose own mount namespace has that mount. From a new
// namespace, a process could rename or delete the file through a descriptor that it kept open.
import { constants } from 'node:os';

/** The numbers of the system calls in one calling convention. */
interface Calls {
  /** `AUDIT_ARCH_*` in linux/audit.h. */
  readonly arch: number;
  readonly clone: number;
  readonly unshare: number;
  readonly setns: number;
  /** `add_key`, `request_key` and `keyctl`, which reach the user's keys in the kernel. */
  readonly keys: readonly number[];
}

const CONVENTIONS: readonly Calls[] = [
  { arch: 0xc000_003e, clone: 56, unshare: 272, setns: 308, keys: [248, 249, 250] }, // x64
  { arch: 0x4000_0003, clone: 120, unshare: 310, setns: 346, keys: [286, 287, 288] }, // i386
  { arch: 0xc000_00b7, clone: 220, unshare: 97, setns: 268, keys: [217, 218, 219] }, // arm64
  { arch: 0x4000_0028, clone: 120, unshare: 337, setns: 375, keys: [309, 310, 311] }, // arm
];

/** These have one number everywhere. A filter cannot read the flags of `clone3`, and libc does without it. */
const [OPEN_TREE, FSMOUNT, CLONE3, OPEN_TREE_ATTR] = [428, 432, 435, 467];
const X32_CALLS = 0x4000_0000;
const CLONE_NEWNS = 0x2_0000;
/** The flags that `unshare` had in Linux 6.0, but for `CLONE_NEWNS`. Later ones make mount namespaces too. */
const HARMLESS_UNSHARE = 0x7e05_0f80;

/**
 * A seccomp program for bubblewrap. It refuses the kernel's keyrings and, unless `mayNest`, new
 * mount namespaces. Other namespaces stay, which is all that Chromium's own sandbox needs.
 */
export function seccompFilter({ mayNest }: { readonly mayNest: boolean }): Buffer {
  const program = CONVENTIONS.flatMap((calls) => {
    const rules = [
      load(NUMBER_AT),
      ...when(AT_LEAST, X32_CALLS, [fail('ENOSYS')]),
      ...calls.keys.flatMap((call) => when(EQUALS, call, [fail('ENOSYS')])),
      ...(mayNest ? [] : mountNamespaceRules(calls)),
      ALLOW,
    ];
    return [load(ARCH_AT), ...when(EQUALS, calls.arch, rules)];
  });
  return Buffer.concat([...program, fail('ENOSYS')]);
}

const mountNamespaceRules = ({ clone, unshare, setns }: Calls): Buffer[] => [
  ...[CLONE3, OPEN_TREE, OPEN_TREE_ATTR, FSMOUNT].flatMap((call) =>
    when(EQUALS, call, [fail('ENOSYS')]),
  ),
  ...when(EQUALS, setns, [fail('EPERM')]),
  ...when(EQUALS, clone, refuseFlags(CLONE_NEWNS)),
  ...when(EQUALS, unshare, refuseFlags(~HARMLESS_UNSHARE >>> 0)),
];

const refuseFlags = (flags: number): Buffer[] => [
  load(FIRST_ARGUMENT_AT),
  ...when(HAS_BITS, flags, [fail('EPERM')]),
  ALLOW,
];

// Offsets in `struct seccomp_data`, and classic BPF as in linux/filter.h.
const [NUMBER_AT, ARCH_AT, FIRST_ARGUMENT_AT] = [0, 4, 16];
const [LOAD, RETURN, EQUALS, AT_LEAST, HAS_BITS] = [0x20, 0x06, 0x15, 0x35, 0x45];

function instruction(code: number, value: number, skipIfFalse = 0): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeUInt16LE(code, 0);
  bytes.writeUInt8(skipIfFalse, 3);
  bytes.writeUInt32LE(value, 4);
  return bytes;
}

const load = (offset: number): Buffer => instruction(LOAD, offset);
const when = (test: number, value: number, then: readonly Buffer[]): Buffer[] => [
  instruction(test, value, then.length),
  ...then,
];
const fail = (code: 'EPERM' | 'ENOSYS'): Buffer =>
  instruction(RETURN, 0x5_0000 | constants.errno[code]);
const ALLOW = instruction(RETURN, 0x7fff_0000);
