import { z } from 'zod';

/** Which paths of a workdir its tools may see. */
export const filterRules = z.strictObject({
  allow_hidden: z.boolean(),
  default_deny: z.boolean(),
  extra_deny_globs: z.array(z.string()).readonly(),
});
export type FilterRules = z.infer<typeof filterRules>;
