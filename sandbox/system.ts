import { constants, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { statusOf, walk } from '../files/walk.js';
import { mayAccess } from '../git/process.js';
import { words } from './words.js';

/**
 * The system, as programs need it. Of /var and /run, which hold data and sockets, nearly nothing.
 * /etc/resolv.conf is named because it is often a link into /run.
 */
export const SYSTEM = words(`
  /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /etc/resolv.conf
  /nix/store /nix/var/nix/profiles /run/current-system /gnu/store /snap /home/linuxbrew/.linuxbrew
  /var/lib/ca-certificates /var/lib/dpkg /var/lib/texmf
`);

const SETTINGS_FOLDERS = ['/etc', '/usr/local/etc'];

/** The system's settings that this user can read and others cannot, as root can /etc/shadow. */
export async function findSystemSecrets(): Promise<string[]> {
  const secrets: string[] = [];
  for (const root of SETTINGS_FOLDERS) {
    await walk(root, {
      select(entry, directory) {
        if (entry.type === 'link') return false;
        const isPublic = ((statusOf(entry, directory)?.mode ?? 0) & constants.S_IROTH) !== 0;
        const path = join(root, entry.path);
        if (!isPublic && mayAccess(path, constants.R_OK)) secrets.push(path);
        return isPublic && entry.type === 'directory';
      },
    }).catch(() => {
      // The system has no such folder.
    });
  }
  return secrets;
}

/** The paths of the sockets that are open on this machine. A read-only mount does not close one. */
export const listSockets = (): string[] => [
  ...new Set(readFileSync('/proc/net/unix', 'utf8').match(/(?<= \d+ )\/.*$/gm)),
];
