import { readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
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

/** The kernel's own limit on links in one path. */
const MAX_LINKS = 40;

/** Like `realpath`, for a path whose end, or a link's target, need not exist yet. */
function realLocation(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch {
    const parent = realLocation(dirname(path), links);
    const location = join(parent, basename(path));
    const target = links < MAX_LINKS ? linkTarget(location) : undefined;
    return target === undefined ? location : realLocation(resolve(parent, target), links + 1);
  }
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}
