// A link names a place, so it can mean one thing in the workdir and another in a copy.
import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { isInside } from '../../leases/is-inside.js';
import type { Change } from '../snapshots/compare.js';
import type { Objects } from '../snapshots/objects.js';
import { unlessUnreadable } from '../snapshots/read-workdir.js';
import type { Side } from '../snapshots/tree.js';

/** Through a link with a full path into the workdir, a task would write there and not in its copy. */
export function keepInside(root: string, folder: string, target: Buffer): Buffer {
  const path = target.toString();
  if (!isAbsolute(path)) return target;
  const inside = [path, unlessUnreadable(() => realpathSync(path)) ?? path].find((each) =>
    isInside(resolve(each), root),
  );
  return inside ? Buffer.from(relative(join(root, folder), inside) || '.') : target;
}

/** Whether a relative link in `folder` leads to something beyond `top`, which a copy of `top` lacks. */
export function leadsBeyond(top: string, folder: string, target: Buffer): boolean {
  const path = target.toString();
  const place = resolve(folder, path);
  return !isAbsolute(path) && !isInside(place, top) && existsSync(place);
}

/** Makes each link with a full path into the copy, which will go, lead into the workdir instead. */
export function leadIntoWorkdir(
  objects: Objects,
  changes: readonly Change[],
  roots: { readonly copy: string; readonly workdir: string },
): Change[] {
  const prefix = Buffer.from(roots.copy);
  function turn(side: Side | undefined): Side | undefined {
    if (side?.kind !== 'link' || !side.hash) return side;
    const old = objects.get(side.hash);
    if (!`${old.toString()}/`.startsWith(`${roots.copy}/`)) return side;
    const target = Buffer.concat([Buffer.from(roots.workdir), old.subarray(prefix.length)]);
    return { ...side, hash: objects.put(target), status: { ...side.status, size: target.length } };
  }
  return changes.map(({ path, before, after }) => ({
    path,
    before: turn(before),
    after: turn(after),
  }));
}
