// Two processes exclude each other in a workdir only if both give it the same lock file.
import { z } from 'zod';
import type { Bridge } from '../contract/bridge.js';
import { ServerFsError } from '../contract/errors.js';
import type { AgentWorkdir } from '../settings/settings.js';

/** What a process tells its peers of a workdir: its lock file, its alias and its folder. */
export const lockedFolder = z.object({ slot: z.int(), alias: z.string(), root: z.string() });

/** Two lists get the same text only if they give the same folders the same aliases and locks. */
export const describeLockedFolders = (folders: readonly z.infer<typeof lockedFolder>[]): string =>
  folders
    .toSorted((a, b) => a.slot - b.slot)
    .map(({ slot, alias, root }) => `${slot}: ${alias}=${root}`)
    .join(', ');

/** Throws if the Bridge uses another lock, since a file tool could then write during a task. */
export async function assertSameLocks(
  bridge: Bridge,
  workdirs: readonly AgentWorkdir[],
  signal?: AbortSignal,
): Promise<void> {
  const theirs = await bridge.call('bridge.workdirs', {}, signal).catch((error: unknown) => {
    // The Python Bridge does not have this method.
    if (error instanceof ServerFsError && error.code === 'METHOD_NOT_FOUND')
      return { workdirs: [] };
    throw error;
  });
  for (const { alias, slot, readOnly } of workdirs) {
    const other = theirs.workdirs.find((each) => each.alias === alias && each.slot !== slot);
    if (!other || readOnly) continue;
    throw new ServerFsError(
      'AGENT_LOCK_UNAVAILABLE',
      `${alias} is in slot ${slot} on the server and in slot ${other.slot} on the Bridge, so the two would not share its writer lock. Start both with the same workdirs in the same order.`,
    );
  }
}
