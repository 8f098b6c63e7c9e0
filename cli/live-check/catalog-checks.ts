import type { Bridge } from '../../contract/bridge.js';
import type { Catalog } from '../../contract/models.js';
import { type LiveCheck, notDone, passedIf } from '../../runtimes/live-check.js';
import type { Runtime } from '../../runtimes/runtime.js';
import { check, type Finding } from './finding.js';

/** Lists the models through the Bridge, then compares them with what the provider's CLI lists. */
export async function* checkCatalog(
  bridge: Bridge,
  { ownListing }: LiveCheck,
  { runtime, model }: { runtime: Runtime; model: string },
): AsyncGenerator<Finding> {
  const expected = runtime.discovery.scope === 'unsupported' ? 'unsupported' : 'ok';
  let ids: string[] | undefined;

  yield check(`Discovery answers ${expected}`, async () => {
    const catalog = await bridge.call('runtime.models', { runtime: runtime.name });
    if (catalog.status === 'ok') ids = catalog.models.map(({ id }) => id);
    return passedIf(catalog.status === expected, ...describeCatalog(catalog, model));
  });

  if (ownListing) {
    yield check(ownListing.title, () =>
      ids ? ownListing.compare(ids) : notDone('There is no catalog to compare.'),
    );
  }
}

function describeCatalog(
  { status, scope, source, detail, models }: Catalog,
  model: string,
): string[] {
  const summary = `status ${status}, scope ${scope}, source ${source}`;
  if (status !== 'ok') return detail ? [summary, detail] : [summary];
  const entry = models.find(({ id }) => id === model);
  const price = entry?.is_free == null ? '' : entry.is_free ? ' as free' : ' as not free';
  return [
    summary,
    `models: ${models.map(({ id }) => id).join(', ')}`,
    `${model} is ${entry ? 'listed' : 'not listed'}${price}`,
  ];
}
