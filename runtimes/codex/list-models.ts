import { z } from 'zod';
import { MAX_CATALOG_MODELS } from '../../contract/limits.js';
import type { ModelEntry } from '../../contract/models.js';
import { cutTo, field, firstFew, orAbsent, toModelList } from '../model-list.js';
import type { ModelList } from '../runtime.js';
import type { AppServer } from './app-server.js';

const MAX_PAGES = 64;

const page = z.object({ data: z.array(z.unknown()), nextCursor: z.string().nullish() });

const model = z
  .object({
    model: field.id,
    displayName: field.name,
    description: field.description,
    isDefault: field.flag,
    hidden: field.flag,
    inputModalities: field.names,
    supportedReasoningEfforts: orAbsent(firstFew(z.object({ reasoningEffort: cutTo(256) }))),
    defaultReasoningEffort: field.name,
    contextWindow: field.number,
    serviceTiers: orAbsent(firstFew(z.object({ id: cutTo(256) }))),
  })
  .transform(
    (row): ModelEntry => ({
      id: row.model,
      display_name: row.displayName || row.model,
      description: row.description,
      enabled: true,
      is_default: row.isDefault,
      hidden: row.hidden,
      input_modalities: row.inputModalities,
      reasoning: row.supportedReasoningEfforts && {
        supported: row.supportedReasoningEfforts.map((effort) => effort.reasoningEffort),
        default: row.defaultReasoningEffort ?? null,
      },
      context: row.contextWindow === undefined ? undefined : { window: row.contextWindow },
      service_tiers: row.serviceTiers?.map((tier) => tier.id),
    }),
  );

/** Reads `model/list` until it ends, repeats a cursor, or has given more than a reply can hold. */
export async function listModels(server: AppServer): Promise<ModelList> {
  const cursors = new Set<string>();
  let rows: unknown[] = [];
  let cursor: string | undefined;
  for (;;) {
    const params = { limit: MAX_CATALOG_MODELS, includeHidden: true, cursor };
    const { data, nextCursor } = await server.request('model/list', params, page);
    rows = rows.concat(data);
    const list = toModelList(rows, model);
    if (list.truncated || !nextCursor || cursors.has(nextCursor)) return list;

    cursor = nextCursor;
    if (cursors.add(cursor).size === MAX_PAGES) return { ...list, truncated: true };
  }
}

const configured = z.object({ config: z.object({ model: z.string().nullish() }) });

/** Codex marks its own default, but a task that names no model gets the one in the user's config. */
export async function listModelsAsConfigured(server: AppServer): Promise<ModelList> {
  const list = await listModels(server);
  const { config } = await server.request('config/read', {}, configured);
  if (!config.model) return list;
  const models = list.models.map((entry) => ({ ...entry, is_default: entry.id === config.model }));
  return { ...list, models };
}
