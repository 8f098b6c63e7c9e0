import { messageOf, ServerFsError } from '../contract/errors.js';
import { discarded } from '../copies/find-copy.js';
import { packCopy, removeCopy } from '../copies/pack.js';
import { appliesOf } from '../copies/records.js';
import { readWork } from '../copies/work.js';
import { leaseCopy } from '../leases/copy-workspace.js';
import type { Lease } from '../leases/lease.js';
import type { Answer, CopyInput, CopyPorts, Order, OrderType } from '../machines/copy/types.js';
import type { Job } from '../machines/supervisor/types.js';
import type { CopyRow } from '../persistence/copies.js';
import { timestamp } from '../persistence/sql.js';
import type { Root } from './root.js';
import type { Services } from './services.js';
import { bridgeClosed } from './supervisor.js';

/** An order for a copy actor, with the work that only its sender can do. */
export interface CopyOrder
  extends Omit<Order, 'answer'>,
    Partial<Pick<CopyPorts, 'fill' | 'restore'>> {
  readonly type: OrderType;
  /** Goes ahead though a guard was killed in the copy. */
  readonly despiteMarker?: boolean;
}

/** A copy has the id of its first task, whose own actor goes by that. */
export const actorIdOf = (copyId: string): string => `cpy${copyId.slice(copyId.indexOf('_'))}`;

/** Throws at once if the copy refuses the order. Otherwise the promise settles with its answer. */
export function sendToCopy(root: Root, id: string, sent: CopyOrder): Promise<void> {
  const { supervisor } = root;
  let answer: Answer | undefined;
  let wake = (): void => {};
  const answered = new Promise<void>((resolve) => (wake = resolve));
  const settle = (given: Answer): void => {
    answer ??= given;
    wake();
  };
  const { job, order } = createCopyJob(root, id, sent, settle);
  if (!supervisor.isLive(job.id)) supervisor.start('copy', job);
  supervisor.command(job.id, { type: sent.type, order });
  const check = (): void => answer && assertDone(answer, root.store.copies.get(id).state);
  check();
  return answered.then(check);
}

/**
 * Wakes the copies that are `overdue`, and those whose making or removal was cut short. Their actors
 * decide what becomes of them. Packing is tried again only if asked for, as it may fail each time.
 */
export function wakeCopies(root: Root, overdue: readonly string[], packsAgain: boolean): void {
  for (const { copy_id: id, state, size_bytes } of root.store.copies.all()) {
    const isDue = overdue.includes(id) || state === 'preparing' || state === 'removing';
    const isUnpacked = packsAgain && state === 'discarded' && size_bytes > 0;
    if (!(isDue || isUnpacked) || [id, actorIdOf(id)].some((each) => root.supervisor.isLive(each)))
      continue;
    const send = async (): Promise<void> =>
      sendToCopy(root, id, { type: isDue ? 'expire' : 'discard' });
    send().catch((error: unknown) =>
      root.log.debug('copy_not_tidied', { task_id: id, cause: messageOf(error) }),
    );
  }
}

function createCopyJob(
  services: Services,
  id: string,
  sent: CopyOrder,
  answer: Order['answer'],
): { job: Job<CopyInput>; order: Order } {
  const { settings, store, history, log } = services;
  const crashed = new AbortController();
  let lease: Lease | undefined;
  let writing: Promise<unknown> = Promise.resolve();
  const tracked =
    (write: ((signal: AbortSignal) => Promise<unknown>) | undefined) =>
    async (signal: AbortSignal): Promise<void> => {
      const work = write?.(AbortSignal.any([signal, crashed.signal]));
      writing = Promise.allSettled([work]);
      await work;
    };
  const logged = (event: string) => (error: unknown) => {
    log.warn(event, { task_id: id, cause: messageOf(error) });
    throw error;
  };

  const ports: CopyPorts = {
    takeLease() {
      lease ??= leaseCopy(settings.stateDir, id, { despiteMarker: sent.despiteMarker ?? true });
    },
    releaseLease: () => lease?.release(),
    fill: tracked(sent.fill),
    restore: tracked(sent.restore),
    waitForWrites: () => writing,
    record(state) {
      // A restore that was killed at its very end has left this behind.
      if (store.copies.get(id).state === 'ready') history.changes.remove([`${id}.last`]);
      store.commitToDisk(() => store.copies.update(id, { state, acted_at: timestamp() }));
    },
    pack: tracked((signal) =>
      packCopy(services, store.copies.get(id), signal).catch(logged('copy_not_packed')),
    ),
    async holdsWork(signal) {
      store.copies.update(id, { acted_at: timestamp() });
      ports.takeLease();
      const copy = store.copies.get(id);
      const { steps, hasGitWork, unseen } = await history.use(() =>
        readWork(services, copy, signal),
      );
      const isPartial = appliesOf(services, copy).some(({ state }) => state === 'partial');
      return steps.length > 0 || hasGitWork || isPartial || unseen.length > 0;
    },
    async remove() {
      // The task that entered holds the lease, or its Bridge is gone.
      if (sent.type !== 'enter') ports.takeLease();
      await removeCopy(services, id).catch(logged('copy_not_removed'));
    },
  };

  const { state } = store.copies.get(id);
  const unready = sent.fill && state === 'preparing' ? 'planned' : 'spent';
  const standing = state === 'ready' || state === 'discarded' ? state : unready;
  return {
    order: { takesDiscarded: sent.takesDiscarded ?? false, run: tracked(sent.run), answer },
    job: {
      id: actorIdOf(id),
      input: { id: actorIdOf(id), subject: `${sent.type} ${id}`, ports, standing },
      recovery: {
        endProcesses() {
          crashed.abort();
          return writing;
        },
        releaseLease: () => ports.releaseLease(),
        record: () => answer({ status: 'failed', error: new Error('the copy actor crashed') }),
      },
    },
  };
}

function assertDone(answer: Answer, state: CopyRow['state']): void {
  if (answer.status === 'failed') throw answer.error;
  if (answer.status === 'timedOut')
    throw new ServerFsError(answer.fault.code, answer.fault.message);
  if (answer.status === 'shutDown') throw bridgeClosed();
  if (answer.status === 'discarded') throw discarded(state);
  if (answer.status === 'busy') {
    const message =
      'a task, an apply or a discard is using that private copy. Wait for it to end, or cancel it.';
    throw new ServerFsError('WORKDIR_BUSY', message);
  }
}
