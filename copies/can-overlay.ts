import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { removeTree } from '../files/remove-tree.js';
import { bubblewrapArguments } from '../linux/bubblewrap.js';

interface Bubblewrap {
  readonly bin: string;
  readonly hasUserNamespace: boolean;
  readonly hasOverlays: boolean;
}

const answers = new WeakMap<Bubblewrap, Promise<boolean>>();

/** Whether an overlay can write in `folder`. It cannot on NFS, or on a container's own overlay. */
export function canOverlay(bubblewrap: Bubblewrap, folder: string): Promise<boolean> {
  const answer = answers.get(bubblewrap) ?? tryOverlay(bubblewrap, folder);
  answers.set(bubblewrap, answer);
  // A full disk says nothing about later tries.
  answer.catch(() => answers.delete(bubblewrap));
  return answer;
}

async function tryOverlay(
  { bin, hasUserNamespace, hasOverlays }: Bubblewrap,
  folder: string,
): Promise<boolean> {
  if (!hasOverlays) return false;
  const top = mkdtempSync(join(folder, '.trial-'));
  try {
    const [lower, upper, work] = [join(top, 'lower'), join(top, 'upper'), join(top, 'work')];
    for (const each of [lower, upper, work]) mkdirSync(each);
    const mounts = [{ type: 'overlay', at: lower, lower, upper, work } as const];
    const args = bubblewrapArguments({ isSealed: false, hasUserNamespace, mounts });
    const write = ['/bin/sh', '-c', ': > "$0/file"', lower];
    const { failed } = await execa(bin, [...args, ...write], { reject: false, extendEnv: false });
    return !failed;
  } finally {
    await removeTree(top);
  }
}
