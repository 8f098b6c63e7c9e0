import { closeSync } from 'node:fs';
import { systemCodeOf } from '../contract/errors.js';
import { numberedCall, systemCall } from './libc.js';

const createRuleset = numberedCall(
  'long landlock_create_ruleset(void *attributes, size_t size, uint32_t flags)',
  { x64: 444, arm64: 444 },
);
const restrictSelf = numberedCall('long landlock_restrict_self(int ruleset, uint32_t flags)', {
  x64: 446,
  arm64: 446,
});
const prctl = systemCall('int prctl(int option, ulong a, ulong b, ulong c, ulong d)');

const PR_SET_NO_NEW_PRIVS = 38;
const ASK_VERSION = 1;
const FIRST_VERSION_WITH_SCOPES = 6;
const SCOPE_ABSTRACT_UNIX_SOCKET = 1n;

/** True from Linux 6.12, where Landlock is turned on. */
export function canCloseAbstractSockets(): boolean {
  try {
    return createRuleset(null, 0, ASK_VERSION) >= FIRST_VERSION_WITH_SCOPES;
  } catch (error) {
    if (systemCodeOf(error)) return false;
    throw error;
  }
}

/**
 * From now on, this thread and what it starts reach only the abstract sockets that they make
 * themselves. Such a socket has no path, so no mount can hide it.
 */
export function closeAbstractSockets(): void {
  const attributes = BigUint64Array.of(0n, 0n, SCOPE_ABSTRACT_UNIX_SOCKET);
  const ruleset = createRuleset(attributes, attributes.byteLength, 0);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  restrictSelf(ruleset, 0);
  closeSync(ruleset);
}
