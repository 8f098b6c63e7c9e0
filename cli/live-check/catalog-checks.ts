import { isDeepStrictEqual } from 'node:util';
import type { Bridge } from '../../contract/bridge.js';
import type { Catalog } from '../../contract/models.js';
import type { RuntimeName } from '../../contract/runtimes.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { check, type Finding, notDone, type Outcome, passedIf } from './finding.js';
import { listCodexModels, listQoderModels } from './own-listing.js';

const NO_CATALOG = notDone('There is no catalog to compare.');

/** Discovery through the Bridge, then against what the provider's CLI lists by itself. */
export async function* checkCatalog(
  bridge: Bridge,
  { runtimes, agentEnv: env }: BridgeSettings,
  { runtime, model, cwd }: { runtime: RuntimeName; model: string; cwd: string },
): AsyncGenerator<Finding> {
  const expected = runtime === 'claude' && !runtimes.claude?.catalog ? 'unsupported' : 'ok';
  let ids: string[] | undefined;

  yield check(`Discovery answers ${expected}`, async () => {
    const catalog = await bridge.call('runtime.models', { runtime });
    if (catalog.status === 'ok') ids = catalog.models.map(({ id }) => id);
    return passedIf(catalog.status === expected, ...describeCatalog(catalog, model));
  });

  const { codex, qoder } = runtimes;
  if (runtime === 'codex' && codex) {
    yield check("The ids are those of Codex's own model/list", async () => {
      if (!ids) return NO_CATALOG;
      const own = await listCodexModels(codex, { cwd, env });
      return passedIf(isDeepStrictEqual(ids, own), `model/list: ${own.join(', ') || 'no answer'}`);
    });
  }
  if (runtime === 'qoder' && qoder) {
    yield check('The ids are in qodercli --list-models', async () =>
      ids ? findInListing(ids, await listQoderModels(qoder, { cwd, env })) : NO_CATALOG,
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

/** Qoder's table cuts long ids, so a missing one proves nothing. */
function findInListing(ids: readonly string[], listing: string | undefined): Outcome {
  if (listing === undefined) return notDone('The command failed. Run it to see why.');
  const words = new Set(listing.split(/[\s|│]+/));
  const missing = ids.filter((id) => !words.has(id));
  if (missing.length === 0) return { status: 'passed', evidence: [`All ${ids.length} are there.`] };
  return notDone(`Compare these by eye, since it cuts long ids: ${missing.join(', ')}`);
}
