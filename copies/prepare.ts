// The two steps that make a new copy ready.
import type { FilterRules } from '../contract/filters.js';
import { capture } from '../history/capture/capture.js';
import { nameSome } from '../history/summary.js';
import { mayShow } from '../history/visibility.js';
import { measureCopy } from './disk-use.js';
import { type FillOrder, fillCopy } from './fill/fill-copy.js';
import { keepSnapshot, snapshotAt } from './records.js';
import type { CopyServices } from './services.js';

/** Fills the copy and keeps its first snapshot. `filters` are the submitting server's. */
export function makeCopy(
  services: CopyServices,
  order: FillOrder & { readonly filters: FilterRules | undefined },
  signal: AbortSignal,
): Promise<void> {
  const { history, store } = services;
  const { workspace, filters } = order;
  const id = order.copy.copy_id;
  return history.use(async () => {
    const { layout, snapshot, unreadable } = await fillCopy(services, order, signal);
    const moment = workspace.workdir.setUpCommand ? 'origin' : 'start';
    keepSnapshot(services, workspace, [id, moment], { before: snapshot });

    const isShown = mayShow(workspace.workdir, filters);
    const readOnly = layout.loans.filter(({ isReadOnly }) => isReadOnly).map(({ path }) => path);
    const lacks = [
      unreadable.length > 0 && `${nameSome(unreadable, isShown)}, which cannot be read`,
      readOnly.length > 0 &&
        `the right to write in ${nameSome(readOnly, isShown)}, too large to copy`,
    ].filter(Boolean);
    store.copies.update(id, { layout_json: layout, lacks: lacks.join('; ') || null });
  });
}

/** After the owner's set-up command. What that wrote is no part of the work. */
export function noteSetUp(
  services: CopyServices,
  { copy, workspace }: Pick<FillOrder, 'copy' | 'workspace'>,
  signal: AbortSignal,
): Promise<void> {
  const { history } = services;
  const id = copy.copy_id;
  return history.use(async () => {
    const since = snapshotAt(services, id, 'origin');
    const [before] = await Promise.all([
      capture(history, workspace, { since, keepsAll: true, signal }),
      measureCopy(services, id, signal),
    ]);
    keepSnapshot(services, workspace, [id, 'start'], { before });
  });
}
