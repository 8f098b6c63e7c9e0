// Schemas for the values of the `--config` file. Unlike a variable, JSON has types, and they are strict.
import { z } from 'zod';
import { type RuntimeName, runtimeName } from '../runtimes.js';
import { MAX_TIMER_SECONDS } from './values.js';

export const jsonBoolean = z.boolean();

export const jsonText = z.string().min(1);

export const jsonPath = z.string().regex(/^(?:~$|~?\/)/, 'must be an absolute path');

export const jsonCount = z.int().min(1);

/** The id of a user or a group. */
export const jsonId = z.int().min(0).nullable();

/** Sorted and distinct. The Python ServerFS had a runtime called `fake`, which is left out. */
export const jsonRuntimeList: z.ZodType<RuntimeName[]> = z
  .array(z.enum([...runtimeName.options, 'fake']))
  .transform((names) => [...new Set(names)].filter((name) => name !== 'fake').sort());

/** Written in seconds, which may be fractional; read as milliseconds. */
export const jsonSecondsAsMs = z
  .number()
  .positive()
  .max(MAX_TIMER_SECONDS)
  .transform((seconds) => Math.ceil(seconds * 1000))
  .nullable();
