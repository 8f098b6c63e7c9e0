import { accessSync, constants, statSync } from 'node:fs';
import { systemCodeOf } from '../../contract/errors.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import { type Finding, fail, ok, warn } from './finding.js';
import type { Account } from './read-setup.js';

const { R_OK, W_OK, X_OK } = constants;

export function checkWorkdir(workdir: AgentWorkdir, container: Account | undefined): Finding {
  const { alias, root, readOnly, agentMode } = workdir;
  const check = `workdir ${alias}`;
  const needed = R_OK | X_OK | (readOnly ? 0 : W_OK);
  const verb = readOnly ? 'read' : 'read and write';
  try {
    accessSync(root, needed);
  } catch (error) {
    const code = systemCodeOf(error);
    return fail(
      check,
      `user ${process.getuid?.()} cannot ${verb} ${root} (${code}).`,
      code === 'EROFS'
        ? 'Mount it writable, or serve it read-only.'
        : 'Give this user access with chown, chmod or setfacl, or run as its owner.',
    );
  }
  if (container && !modeAllows(root, container, needed)) {
    return warn(
      check,
      `by its mode, the container's user ${container.uid} cannot ${verb} ${root}.`,
      "Unless an ACL allows it, set SERVERFS_UID and SERVERFS_GID to the folder's owner.",
    );
  }
  return ok(check, `${root} (${readOnly ? 'read-only' : 'writable'}, agents: ${agentMode})`);
}

function modeAllows(path: string, { uid, gid }: Account, needed: number): boolean {
  const stats = statSync(path);
  const shift = stats.uid === uid ? 6 : stats.gid === gid ? 3 : 0;
  return ((stats.mode >> shift) & needed) === needed;
}
