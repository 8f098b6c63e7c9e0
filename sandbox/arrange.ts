import { join, relative } from 'node:path';
import { isInside } from '../leases/is-inside.js';
import type { Mount } from '../linux/bubblewrap.js';

/**
 * Puts mounts in the order in which each lies on those above it. At one path the last of `own`
 * wins, and a lent path is left out where the sandbox already shows the machine's own.
 */
export function arrange(own: readonly Mount[], lent: readonly Mount[] = []): Mount[] {
  const isLent = new Set(lent);
  const arranged = new Map<string, Mount>();
  const depthOf = ({ at }: Mount): number => (at === '/' ? 0 : at.split('/').length);
  for (const mount of [...own, ...lent].sort((a, b) => depthOf(a) - depthOf(b))) {
    if (isLent.has(mount) && isNeedless(mount, mountAt([...arranged.values()], mount.at))) continue;
    arranged.set(mount.at, mount);
  }
  return [...arranged.values()];
}

/** A link can be made only in an empty folder of the sandbox's own. */
const isNeedless = (mount: Mount, below: Mount | undefined): boolean =>
  below !== undefined &&
  (below.at === mount.at || isOriginal(below) || (mount.type === 'link' && below.type !== 'empty'));

/** The mount that decides what the sandbox has at `path`. `mounts` are arranged. */
export const mountAt = (mounts: readonly Mount[], path: string): Mount | undefined =>
  mounts.findLast(({ at }) => isInside(path, at));

/** Whether a mount shows the machine's own path. */
export const isOriginal = (mount: Mount | undefined): boolean =>
  mount !== undefined && 'from' in mount && mount.from === mount.at;

/** The folders of the machine that a mount shows, the uppermost first. */
export function sourcesOf(mount: Mount): string[] {
  if (mount.type === 'overlay') return [mount.upper, mount.lower];
  return 'from' in mount ? [mount.from] : [];
}

/** Where the machine keeps what the sandbox may have at `path`, the uppermost first. */
export function placesOf(mounts: readonly Mount[], path: string): string[] {
  const mount = mountAt(mounts, path);
  return mount ? sourcesOf(mount).map((source) => join(source, relative(mount.at, path))) : [];
}
