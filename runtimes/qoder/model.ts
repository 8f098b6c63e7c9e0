import { z } from 'zod';
import type { ModelEntry } from '../../contract/models.js';
import { field, orAbsent } from '../model-list.js';

const label = z.string().max(256);
const choice = z.object({ description: field.description, is_default: field.flag });

/** Qoder's rows also hold endpoint addresses and raw server data, which are not passed on. */
export const model = z
  .object({
    value: field.id,
    displayName: field.name,
    description: field.description,
    isEnabled: field.flag,
    isFree: field.flag,
    isNew: field.flag,
    priceFactor: field.number,
    efforts: field.names,
    defaultEffort: field.name,
    thinking_config: orAbsent(
      z.object({
        disabled: orAbsent(choice),
        enabled: orAbsent(choice.extend({ efforts: orAbsent(z.record(label, choice)) })),
      }),
    ),
    context_config: orAbsent(
      z.record(label, z.object({ token_count: field.number, is_default: field.flag })),
    ),
  })
  .transform(
    (row): ModelEntry => ({
      id: row.value,
      display_name: row.displayName || row.value,
      description: row.description,
      enabled: row.isEnabled,
      is_default: null,
      hidden: null,
      reasoning: row.efforts?.length
        ? { ...row.thinking_config, supported: row.efforts, default: row.defaultEffort }
        : row.thinking_config,
      context: row.context_config,
      is_free: row.isFree,
      price_factor: row.priceFactor,
      is_new: row.isNew,
    }),
  );
