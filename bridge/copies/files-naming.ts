import { Pacer } from '../../files/pacer.js';
import type { Step } from '../snapshots/move/site.js';
import type { Objects } from '../snapshots/objects.js';

/** A path is written into scripts and settings, which are small. */
const MAX_SEARCHED_BYTES = 2 ** 20;

/** The files that these steps write, and that have the path `folder` in their content. */
export async function filesNaming(
  objects: Objects,
  steps: readonly Step[],
  folder: string,
  signal: AbortSignal,
): Promise<string[]> {
  const pacer = new Pacer(signal);
  const found: string[] = [];
  for (const { path, to } of steps) {
    if (to?.kind !== 'file' || !to.hash || to.status.size > MAX_SEARCHED_BYTES) continue;
    if (pacer.due) await pacer.rest();
    if (objects.get(to.hash).includes(folder)) found.push(path);
  }
  return found;
}
