import { z } from 'zod';

const record = z.record(z.string(), z.unknown());

const modelEntry = z.looseObject({
  id: z.string().describe('Pass this back unchanged as `model`.'),
  display_name: z.string(),
  description: z.string().nullish(),
  enabled: z.boolean().nullish(),
  is_default: z.boolean().nullish(),
  hidden: z.boolean().nullish(),
  input_modalities: z.array(z.string()).nullish(),
  reasoning: record.nullish(),
  context: record.nullish(),
  service_tiers: z.array(z.string()).nullish(),
  is_free: z.boolean().nullish(),
  price_factor: z.number().nullish(),
  is_new: z.boolean().nullish(),
});
export type ModelEntry = z.infer<typeof modelEntry>;

export const catalog = z.looseObject({
  runtime: z.string(),
  status: z.enum(['ok', 'unsupported', 'unavailable']),
  scope: z.enum(['runtime_catalog', 'current_account', 'none']),
  source: z.string(),
  models: z.array(modelEntry),
  truncated: z.boolean().optional().describe('The runtime has more models than are listed.'),
  detail: z.string().optional(),
});
export type Catalog = z.infer<typeof catalog>;
