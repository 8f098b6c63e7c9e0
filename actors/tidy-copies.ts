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
      send(root, id, 'expire');
  }
}

/** For the discards that an earlier Bridge answered, and did not finish. */
export function packDiscarded(root: Root): void {
  for (const { copy_id: id, state, size_bytes } of root.store.copies.all()) {
    if (state === 'discarded' && size_bytes > 0) send(root, id, 'discard');
  }
}

function send(root: Root, id: string, type: OrderType): void {
  const { supervisor, log } = root;
  // It is routed like a discard, so it waits for recovery and is refused by a Bridge that drains.
  const request = { type: 'request.task.discard', mayBeRetry: false } as const;
  const isFree = (): boolean => ![id, actorIdOf(id)].some((child) => supervisor.isLive(child));
  supervisor
    .route(request, async () => (isFree() ? sendToCopy(root, id, { type }) : undefined))
    .catch((error: unknown) =>
      log.debug('copy_not_tidied', { task_id: id, cause: messageOf(error) }),
    );
}
