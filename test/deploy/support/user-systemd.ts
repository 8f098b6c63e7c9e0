import { accessSync, constants, existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { becomeUser } from '../../support/users.js';

/** Where root may make a cgroup for a systemd of its own. A container often has no such place. */
export const CGROUPS = ['/sys/fs/cgroup', '/sys/fs/cgroup/unified'].find((folder) => {
  try {
    accessSync(join(folder, 'cgroup.subtree_control'), constants.W_OK);
    return process.getuid!() === 0;
  } catch {
    return false;
  }
});

/** Starts a real `systemd --user` that sees only a new cgroup and an empty /run. Gives its user's shell. */
export async function startUserSystemd(user: Record<string, string>) {
  const env = { ...user, XDG_RUNTIME_DIR: join(user.HOME!, 'run') };
  mkdirSync(env.XDG_RUNTIME_DIR, 0o700);
  const cgroup = mkdtempSync(join(CGROUPS!, 'serverfs-test-'));
  const asUser = becomeUser('an ordinary user', user.HOME!, cgroup);
  const options = { env, extendEnv: false, cwd: user.HOME!, reject: false };

  const enter = 'echo $$ > "$0/cgroup.procs" && exec "$@"';
  const mount =
    'mount -t tmpfs run /run && mkdir -p /run/systemd/system && mount --bind "$0" /sys/fs/cgroup && exec "$@"';
  const apart = [
    'unshare',
    '--mount',
    '--propagation=private',
    '--cgroup',
    'sh',
    '-c',
    mount,
    cgroup,
  ];
  const systemd = execa(
    'sh',
    ['-c', enter, cgroup, ...apart, ...asUser, '/usr/lib/systemd/systemd', '--user'],
    options,
  );
  onTestFinished(async () => {
    systemd.kill();
    await systemd;
    await execa`find ${cgroup} -depth -type d -delete`;
  });
  await expect
    .poll(() => existsSync(join(env.XDG_RUNTIME_DIR, 'systemd/private')), { timeout: 30_000 })
    .toBe(true);
  return (line: string) => execa(asUser[0]!, [...asUser.slice(1), 'sh', '-c', line], options);
}
