import { messageOf } from '../contract/errors.js';
import type { OrderType } from '../machines/copy/types.js';
import { actorIdOf, sendToCopy } from './copy-job.js';
import type { Root } from './root.js';

/**
 * Sends `expire` to the copies that are `overdue`, and to those whose making or removal was cut
 * short. Each one's actor decides what becomes of it.
 */
export function tidyCopies(root: Root, overdue: readonly string[]): void {
  for (const { copy_id: id, state } of root.store.copies.all()) {
    if (overdue.includes(id) || state === 'preparing' || state === 'removing')
      void send(root, id, 'expire');
  }
}

/** For the discards that were answered, and then cut short. */
export function packDiscarded(root: Root): void {
  for (const { copy_id: id, state, size_bytes } of root.store.copies.all()) {
    if (state === 'discarded' && size_bytes > 0) void send(root, id, 'discard');
  }
}

async function send(root: Root, id: string, type: OrderType): Promise<void> {
  if ([id, actorIdOf(id)].some((child) => root.supervisor.isLive(child))) return;
  try {
    await sendToCopy(root, id, { type });
  } catch (error) {
    root.log.debug('copy_not_tidied', { task_id: id, cause: messageOf(error) });
  }
}
