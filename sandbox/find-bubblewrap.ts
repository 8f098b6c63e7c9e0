import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { foldersAbove } from '../leases/is-inside.js';
import { bubblewrapArguments, readOnly } from '../linux/bubblewrap.js';
import type { MountPrograms } from '../linux/mount-namespace.js';
import { findExecutable } from '../runtimes/create-probe.js';
import { RUNTIMES } from '../runtimes/registry.js';
import { trustedPath } from '../runtimes/trusted-path.js';
import type { BridgeSettings } from '../settings/settings.js';
import { entriesOf } from './look.js';
import { allow, install, unavailable } from './remedies.js';

/** A bubblewrap that has been seen to work here. */
export interface Bubblewrap extends MountPrograms {
  readonly bin: string;
  readonly hasUserNamespace: boolean;
  readonly hasOverlays: boolean;
  readonly ignoresPipe: boolean;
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
      const [alone, signalled, nested, help] = await Promise.all([
        start('/bin/sh', '-c', ':'),
        start('/bin/sh', '-c', 'kill -PIPE $$'),
        start(bin, '--unshare-user', '--ro-bind', '/', '/', '/bin/sh', '-c', ':'),
        execa(bin, ['--help'], TRIAL),
      ]);
      fault ??= alone;
      if (alone !== undefined) continue;
      if (!nsenter || !mount)
        throw unavailable('nsenter or mount is missing', install('util-linux'));
      const hasOverlays = help.stdout.includes('--overlay-src');
      return {
        bin,
        nsenter,
        mount,
        hasUserNamespace,
        hasOverlays,
        canNest: nested === undefined,
        ignoresPipe: signalled === undefined,
      };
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
  const patterns = RUNTIMES.flatMap(({ home }) => home.bubblewraps ?? []);
  const carried = [...programs, fileURLToPath(import.meta.url)]
    .flatMap((file) => foldersAbove(realpathSync(file)).slice(0, MAX_FOLDERS_UP))
    .flatMap((folder) => patterns.flatMap((pattern) => expand(folder, pattern)))
    .map((path) => findExecutable(path, {})?.file);
  return [...new Set(carried)];
}

const MAX_FOLDERS_UP = 5;

function expand(folder: string, pattern: string): string[] {
  const [before = '', after] = pattern.split('*');
  const start = join(folder, before);
  return after === undefined
    ? [start]
    : entriesOf(start).map(({ name }) => join(start, name, after));
}
