import { execaSync } from 'execa';
import { MAIN } from './server-process.js';

const AS_NOBODY = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];

/** Whom a server can run as here. */
export const USERS = process.getuid!() === 0 ? ['root', 'an ordinary user'] : ['an ordinary user'];

/** Gives `folders` to that user, and gives the launcher that starts a server as them. */
export function becomeUser(user: string, ...folders: string[]) {
  if (user === 'root' || process.getuid!() !== 0) return [];
  const check = [...AS_NOBODY.slice(1), process.execPath, '--check', MAIN];
  // A checkout in root's home is closed to others, so there the user only seems to be another.
  if (execaSync('setpriv', check, { reject: false }).failed) {
    return ['unshare', '--map-user=1000', '--map-group=1000'];
  }
  execaSync('chown', ['--recursive', '--no-dereference', '65534:65534', ...folders]);
  return AS_NOBODY;
}
