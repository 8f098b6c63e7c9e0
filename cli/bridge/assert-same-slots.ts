import type { Bridge } from '../../contract/bridge.js';
import { ServerFsError } from '../../contract/errors.js';
import { hasCode } from '../../files/errors.js';
import type { AgentWorkdir } from '../../settings/settings.js';

/** A lease goes by slot. In another slot than the Bridge's, a file tool would write beside a task. */
export async function assertSameSlots(
  bridge: Bridge,
  workdirs: readonly AgentWorkdir[],
  signal?: AbortSignal,
): Promise<void> {
  const theirs = await bridge.call('bridge.workdirs', {}, signal).catch((error: unknown) => {
    // The Python Bridge cannot say.
    if (hasCode(error, 'METHOD_NOT_FOUND')) return { workdirs: [] };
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
