import { dirname, relative } from 'node:path';
import { realLocation } from './paths.js';
import { SettingsError } from './settings-error.js';
import type { Slot } from './slots.js';

/** ServerFS's own files, which hold keys and other workdirs' results. All absolute. */
export interface PrivatePaths {
  readonly stateDir: string;
  readonly socketPath: string;
  /** The `--env-file` and the `--config`. */
  readonly settingsFiles: readonly string[];
}

/** Those of `paths` that lie in the workdir, or will once they are made, relative to its root. */
export function reservedPaths({ alias, root }: Slot, paths: PrivatePaths): string[] {
  const { stateDir, socketPath, settingsFiles } = paths;
  if (isWithin(root, realLocation(stateDir))) {
    throw new SettingsError(
      `the workdir ${alias} lies in the state folder ${stateDir}. Choose another with --state-dir.`,
    );
  }
  const inside = [stateDir, dirname(socketPath), socketPath, ...settingsFiles]
    .map((path) => realLocation(path))
    .filter((path) => path !== root && isWithin(path, root));
  return [...new Set(inside)]
    .filter((path) => !inside.some((other) => other !== path && isWithin(path, other)))
    .map((path) => relative(root, path));
}

const isWithin = (path: string, folder: string): boolean =>
  relative(folder, path).split('/')[0] !== '..';
