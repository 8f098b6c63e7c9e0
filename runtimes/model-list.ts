import { z } from 'zod';
import { modelId } from '../contract/fields.js';
import { MAX_CATALOG_MODELS, MAX_FRAME_BYTES } from '../contract/limits.js';
import type { ModelEntry } from '../contract/models.js';
import type { ModelList } from './runtime.js';

const MAX_NAMES = 16;
const MAX_LIST_BYTES = MAX_FRAME_BYTES / 2;

/** A provider's fields, cut to size. An invalid one is left out, since the model works without it. */
export const field = {
  id: modelId,
  name: orAbsent(cutTo(256)),
  description: orAbsent(cutTo(2048)),
  flag: orAbsent(z.boolean()),
  number: orAbsent(z.number()),
  names: orAbsent(firstFew(cutTo(256))),
};

/** Keeps the rows that `schema` can read, each id once, up to what fits in one reply. */
export function toModelList(rows: readonly unknown[], schema: z.ZodType<ModelEntry>): ModelList {
  const models = new Map<string, ModelEntry>();
  let bytes = 0;
  for (const row of rows) {
    const model = schema.safeParse(row).data;
    if (!model || models.has(model.id)) continue;
    bytes += Buffer.byteLength(JSON.stringify(model));
    if (models.size === MAX_CATALOG_MODELS || bytes > MAX_LIST_BYTES) {
      return { models: [...models.values()], truncated: true };
    }
    models.set(model.id, model);
  }
  return { models: [...models.values()], truncated: false };
}

export function orAbsent<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return schema.optional().catch(undefined);
}

export function firstFew<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.array(item).transform((items) => items.slice(0, MAX_NAMES));
}

export function cutTo(length: number): z.ZodType<string> {
  return z.string().transform((text) => text.slice(0, length).replace(/\p{Surrogate}$/u, ''));
}
