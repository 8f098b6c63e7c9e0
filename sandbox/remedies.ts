import { ServerFsError } from '../contract/errors.js';
import { readIfThere } from './look.js';

export const unavailable = (cause: string, remedy: string): ServerFsError =>
  new ServerFsError(
    'SANDBOX_UNAVAILABLE',
    `the sandbox for agents and commands cannot start: ${cause}. The owner can ${remedy}. SERVERFS_SANDBOX=off would run them unconfined.`,
  );

const INSTALLERS: readonly (readonly [RegExp, string])[] = [
  [/debian|ubuntu/, 'apt install'],
  [/fedora|rhel|centos/, 'dnf install'],
  [/suse/, 'zypper install'],
  [/arch/, 'pacman -S'],
  [/alpine/, 'apk add'],
];

export function install(name: string): string {
  const ids =
    readIfThere('/etc/os-release')
      .match(/^ID(?:_LIKE)?=.*$/gm)
      ?.join() ?? '';
  const installer = INSTALLERS.find(([family]) => family.test(ids))?.[1];
  return installer ? `run \`sudo ${installer} ${name}\`` : `install the package ${name}`;
}

export function allow(): string {
  const setting = (name: string): string => readIfThere(`/proc/sys/${name}`).trim();
  if (setting('kernel/apparmor_restrict_unprivileged_userns') === '1') {
    return 'let AppArmor allow it: `sudo apt install bubblewrap apparmor-profiles && sudo ln -s /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo systemctl reload apparmor`';
  }
  if (setting('kernel/unprivileged_userns_clone') === '0') {
    return 'run `sudo sysctl kernel.unprivileged_userns_clone=1`';
  }
  if (setting('user/max_user_namespaces') === '0') {
    return 'run `sudo sysctl user.max_user_namespaces=10000`';
  }
  return 'allow user namespaces, or run the Bridge outside the container that forbids them';
}
