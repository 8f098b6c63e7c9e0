import { ranIn } from '../../leases/workspace.js';
import type { Store } from '../../persistence/store.js';
import type { AgentWorkdir } from '../../settings/settings.js';

/** Gives each task the alias that its folder has now, so that a new name hides no task or copy. */
export function followAliases(store: Store, workdirs: readonly AgentWorkdir[]): void {
  const renamed = store.tasks.places().flatMap((place) => {
    if (place.workdir_root === null || workdirs.some((each) => ranIn(place, each))) return [];
    const now = workdirs.find((each) => ranIn({ ...place, workdir_alias: each.alias }, each));
    return now ? [{ place, alias: now.alias }] : [];
  });
  if (renamed.length === 0) return;
  store.commit(() => {
    for (const { place, alias } of renamed) store.tasks.setAlias(place, alias);
  });
}
