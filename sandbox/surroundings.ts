// What the owner lets in from outside the workdir, and what stays private all the same.

import { dirname, join } from 'node:path';
import { compileGlobs } from '../files/glob.js';
import { isInside } from '../leases/is-inside.js';
import { empty, type Mount } from '../linux/bubblewrap.js';
import { RUNTIMES } from '../runtimes/registry.js';
import type { BridgeSettings } from '../settings/settings.js';
import { isOriginal, mountAt } from './arrange.js';
import type { Lender } from './lend.js';
import { entriesOf } from './look.js';
import type { SandboxedFolder } from './sandbox.js';
import type { Stage } from './stage.js';
import { listSockets } from './system.js';

/** What the owner has let in from outside the workdir. A review writes to none of it. */
export function lendOwnersPaths(
  lender: Lender,
  workdir: SandboxedFolder,
  isReadOnly: boolean,
): Mount[] {
  const { root, sandbox } = workdir;
  return [
    ...sandbox.read.flatMap((path) => (isInside(path, root) ? [] : lender.named(path))),
    ...sandbox.write.flatMap((path) =>
      isInside(path, root) ? [] : lender.named(path, isReadOnly ? 'read' : 'write'),
    ),
  ];
}

interface Surroundings {
  readonly settings: BridgeSettings;
  readonly workdir: SandboxedFolder;
  readonly lender: Lender;
  readonly stage: Stage;
  readonly systemSecrets: readonly string[];
  /** The paths that the owner let in. */
  readonly named: readonly Mount[];
  /** The folders that were lent whole for the sake of a program in them. */
  readonly projects: readonly Mount[];
}

const isSecretFile = compileGlobs(['.env', '.env.*', '.npmrc', '.git']);

/** Covers what a wider mount would show: ServerFS's own files, other workdirs, logins and sockets. */
export function coverPrivate(mounts: readonly Mount[], around: Surroundings): Mount[] {
  const { settings, workdir, lender, stage, systemSecrets, named, projects } = around;
  const { stateDir, socketPath, settingsFiles, workdirs, agentEnv } = settings;
  const realOf = (path: string): string => lender.resolve(path)?.real ?? path;
  const isShown = (path: string): boolean =>
    isOriginal(mountAt(mounts, path)) && !named.some(({ at }) => at === path);

  const folders = [
    ...[stateDir, dirname(socketPath)].map(realOf),
    ...workdirs.map(({ root }) => root).filter((root) => !isInside(root, workdir.root)),
    ...RUNTIMES.flatMap(({ home }) => home.folders(lender.home, agentEnv)).map(({ path }) =>
      realOf(path),
    ),
  ].filter((path) => isShown(path) && entriesOf(path).length > 0);
  const files = [
    ...settingsFiles.map(realOf),
    ...systemSecrets,
    ...listSockets().filter((path) => !named.some(({ at }) => isInside(path, at))),
    ...projects.flatMap(({ at }) =>
      entriesOf(at).flatMap(({ name }) => (isSecretFile(name) ? [join(at, name)] : [])),
    ),
  ].filter((path) => isShown(path) && !folders.some((folder) => isInside(path, folder)));
  // What is mounted in such a folder, as the task's own workdir may be, stays.
  const covered = folders.filter((path) => !mounts.some(({ at }) => at === path));
  return [...covered.map(empty), ...files.flatMap((path) => stage.hide(path))];
}
