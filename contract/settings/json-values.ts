// Schemas for the values of the `--config` file. Unlike a variable, JSON has types, and they are strict.
import { z } from 'zod';
import { MAX_TIMER_SECONDS } from './values.js';

export const jsonBoolean = z.boolean();

export const jsonText = z.string().min(1);

export const jsonPath = z.string().regex(/^(?:~$|~?\/)/, 'must be an absolute path');

export const jsonCount = z.int().min(1);

/** The id of a user or a group. */
export const jsonId = z.int().min(0).nullable();

/** Written in seconds, which may be fractional; read as milliseconds. */
export const jsonSecondsAsMs = z
  .number()
  .positive()
  .max(MAX_TIMER_SECONDS)
  .transform((seconds) => Math.ceil(seconds * 1000))
  .nullable();
