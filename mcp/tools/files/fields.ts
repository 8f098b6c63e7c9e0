import { z } from 'zod';
import type { LogFields } from '../../../contract/log.js';
import { type Hints, READS } from '../../tool.js';

/** The kernel's own limit on a path. */
const anyPath = z.string().max(4096);

export const workdir = z.string().describe('An alias from list_workdirs.');

export const path = anyPath.describe('Relative to the workdir root, with "/" between names.');

export const directory = anyPath
  .default('')
  .describe('A directory, relative to the workdir root. "" is the root.');

export const offset = z.int().min(0).default(0).describe('How many results to skip.');

export const limit = (preferred: number, ceiling: number): z.ZodDefault<z.ZodInt> =>
  z
    .int()
    .min(1)
    .default(Math.min(preferred, ceiling))
    .describe(`The most results to return. Lowered to ${ceiling} if higher.`);

export const encoding = z
  .string()
  .max(64)
  .optional()
  .describe(
    'For text that is not UTF-8 and has no byte order mark, such as "cp1252", "gbk" or "utf-16le".',
  );

export const expectedRevision = z
  .string()
  .describe('The `revision` from your last read, search, stat or change of this path.');

export const parents = z.boolean().default(false).describe('Also make missing parent directories.');

export const revision = z.string().describe('Opaque. Pass it as `expected_revision` to a change.');

export const realPath = z
  .string()
  .optional()
  .describe('Where `path` really leads, if it differs. Use this path for a change.');

/** The fields that open most results. */
export const subject = { workdir: z.string(), path: z.string() };

export const CREATES: Hints = { ...READS, readOnly: false, idempotent: false };
export const DESTROYS: Hints = { ...READS, readOnly: false, destructive: true };

/** An `audit` that records the workdir and path as they were sent, and the named fields of its result. */
export const auditPathAnd =
  <const Key extends string>(...keys: readonly Key[]) =>
  (
    args: { readonly workdir: string; readonly path: string },
    result?: Readonly<Record<Key, unknown>>,
  ): LogFields => ({
    workdir: args.workdir,
    path: args.path,
    ...(result && Object.fromEntries(keys.map((key) => [key, result[key]]))),
  });
