import { z } from 'zod';
import { isStorableText } from '../../../files/path.js';
import * as field from '../files/fields.js';

export const inRepository = {
  workdir: field.workdir,
  path: field.directory.describe('The repository, if below the root.'),
};

export const text = z
  .string()
  .trim()
  .refine(isStorableText, 'must not hold a NUL or a lone surrogate');

export const name = text.max(512).default('');

export const paths = z.array(z.string().max(4096)).min(1).max(500);

export const noVerify = z.boolean().default(false).describe('Skip hooks. Only if the user agrees.');

/** The fields of every reply. */
export const reply = {
  workdir: z.string(),
  repository: z.string(),
  notes: z.array(z.string()).optional(),
};

export const branch = z.string().nullable();
