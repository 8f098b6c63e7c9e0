import { readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { ServerFsError } from '../contract/errors.js';
import { bubblewrapArguments, readOnly } from '../linux/bubblewrap.js';
import type { MountPrograms } from '../linux/mount-namespace.js';
import { findExecutable } from '../runtimes/create-probe.js';
import { trustedPath } from '../runtimes/trusted-path.js';
import type { BridgeSettings } from '../settings/settings.js';
import { entriesOf } from './lend.js';

/** A bubblewrap that has been seen to work here. */
export interface Bubblewrap extends MountPrograms {
  readonly bin: string;
  readonly hasUserNamespace: boolean;
  readonly hasOverlays: boolean;
  /** Whether a second sandbox can start inside it. Ubuntu's AppArmor profile forbids that. */
  readonly canNest: boolean;
}

type Settings = Pick<BridgeSettings, 'bwrapBin' | 'agentEnv' | 'runtimes' | 'workdirs'>;

/** Rejects with `SANDBOX_UNAVAILABLE`, and the remedy for this distribution. */
export async function findBubblewrap(settings: Settings): Promise<Bubblewrap> {
  const find = (name: string): string | undefined => findProgram(name, settings);
  const [nsenter, mount] = [find('nsenter'), find('mount')];
  const { bwrapBin } = settings;
  const candidates = bwrapBin ? [find(bwrapBin)] : [find('bwrap'), ...carriedByAgents(settings)];
  let fault: string | undefined;
  for (const bin of candidates.filter((each) => each !== undefined)) {
    for (const hasUserNamespace of process.getuid?.() === 0 ? [false, true] : [true]) {
      const start = (...command: string[]): Promise<string | undefined> =>
        faultOf(bin, [...trialArguments(hasUserNamespace), ...command]);
      const [alone, nested, help] = await Promise.all([
        start('/bin/sh', '-c', ':'),
        start(bin, '--unshare-user', '--ro-bind', '/', '/', '/bin/sh', '-c', ':'),
        execa(bin, ['--help'], TRIAL),
      ]);
      fault ??= alone;
      if (alone !== undefined) continue;
      if (!nsenter || !mount)
        throw unavailable('nsenter or mount is missing', install('util-linux'));
      const hasOverlays = help.stdout.includes('--overlay-src');
      return { bin, nsenter, mount, hasUserNamespace, hasOverlays, canNest: nested === undefined };
    }
  }
  if (fault !== undefined) throw unavailable(`bubblewrap does not work here (${fault})`, allow());
  throw bwrapBin
    ? unavailable('SERVERFS_BWRAP_BIN names no program', 'correct or remove that setting')
    : unavailable('bubblewrap is not installed', install('bubblewrap'));
}

const TRIAL = { reject: false, extendEnv: false, stdin: 'ignore', timeout: 20_000 } as const;

function trialArguments(hasUserNamespace: boolean): string[] {
  const tops = entriesOf('/').filter(
    ({ name }) => !['proc', 'dev', 'mnt', 'media', 'net'].includes(name),
  );
  const mounts = tops.map(({ name }) => readOnly(`/${name}`));
  return bubblewrapArguments({ isSealed: true, hasUserNamespace, mounts }).map((word) =>
    word === '--ro-bind' ? '--ro-bind-try' : word,
  );
}

async function faultOf(bin: string, args: readonly string[]): Promise<string | undefined> {
  const { failed, stderr, code, exitCode } = await execa(bin, args, TRIAL);
  return failed ? stderr.split('\n')[0] || (code ?? `status ${exitCode}`) : undefined;
}

/** Never from a workdir, where a task could have put it. */
function findProgram(name: string, { agentEnv, workdirs }: Settings): string | undefined {
  const PATH = trustedPath(`/usr/bin:/bin:${agentEnv.PATH ?? ''}`, workdirs);
  const file = findExecutable(name, { PATH })?.file;
  return file && realpathSync(file);
}

/** Codex comes with a bubblewrap. So does a clone of ServerFS, which has Codex for its tests. */
function carriedByAgents({ runtimes, agentEnv, workdirs }: Settings): (string | undefined)[] {
  const PATH = trustedPath(agentEnv.PATH, workdirs);
  const programs = Object.values(runtimes).flatMap(
    ({ bin }) => findExecutable(bin, { PATH })?.file ?? [],
  );
  const vendor = `node_modules/@openai/codex-linux-${process.arch}/vendor`;
  const carried = [...programs, fileURLToPath(import.meta.url)]
    .flatMap((file) => foldersAbove(realpathSync(file)).slice(0, 5))
    .flatMap((folder) => [
      folder,
      ...entriesOf(join(folder, vendor)).map(({ name }) => join(folder, vendor, name)),
    ])
    .map((folder) => findExecutable(join(folder, 'codex-resources/bwrap'), {})?.file);
  return [...new Set(carried)];
}

/** The nearest first. */
export const foldersAbove = (path: string): string[] =>
  path === '/' ? [] : [dirname(path), ...foldersAbove(dirname(path))];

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

function install(name: string): string {
  const ids =
    readIfThere('/etc/os-release')
      .match(/^ID(?:_LIKE)?=.*$/gm)
      ?.join() ?? '';
  const installer = INSTALLERS.find(([family]) => family.test(ids))?.[1];
  return installer ? `run \`sudo ${installer} ${name}\`` : `install the package ${name}`;
}

function allow(): string {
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

export function readIfThere(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
