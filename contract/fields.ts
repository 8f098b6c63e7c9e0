import { z } from 'zod';
import { MAX_WAIT_SECONDS } from './limits.js';

const isControl = (character: string): boolean => character < ' ' || character === '\u007F';

/** One line of text, limited in UTF-8 bytes. `max` alone counts characters, but clients can see it. */
const line = (maxBytes: number): z.ZodString =>
  z
    .string()
    .max(maxBytes)
    .refine((value) => Buffer.byteLength(value) <= maxBytes, `must fit in ${maxBytes} UTF-8 bytes`)
    .refine((value) => !value.split('').some(isControl), 'must not hold control characters');

export const modelId = line(512)
  .min(1)
  .refine((value) => value === value.trim(), 'must not begin or end with whitespace');

export const effort = line(64)
  .min(1)
  .refine((value) => value === value.trim(), 'must not begin or end with whitespace');

export const correlationId = line(256);

export const idempotencyKey = line(256).min(1);

export const taskId = z.string().min(1).max(256);

export const requestId = z.string().min(1).max(256).describe("The task's `pending_request_id`.");

export const waitSeconds = z.number().min(0).max(MAX_WAIT_SECONDS).default(0);
