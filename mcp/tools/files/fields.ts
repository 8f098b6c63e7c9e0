import { z } from 'zod';
import type { LogFields } from '../../../contract/log.js';
import type { ServerSettings } from '../../../settings/settings.js';
import { type Hints, READS } from '../../tool.js';

/** The kernel's own limit on a path. */
const anyPath = z.string().max(4096);

export const workdir = z.string();

export const path = anyPath.describe('Relative to the workdir.');

export const directory = anyPath.default('').describe('A directory in the workdir.');

export const offset = z.int().min(0).default(0);

export const limit = (preferred: number, ceiling: number): z.ZodDefault<z.ZodInt> =>
  z.int().min(1).default(Math.min(preferred, ceiling)).describe(`At most ${ceiling}.`);

export const encoding = z.string().max(64).optional().describe('If not UTF-8, such as cp1252.');

export const expectedRevision = z.string().describe('From your last read, search, stat or write.');

export const parents = z.boolean().default(false).describe('Make missing parents too.');

export const revision = z.string();

export const realPath = z.string().optional().describe('Use this path for a change.');

export const readsDocuments = ({ toolGroups }: ServerSettings): boolean =>
  toolGroups.has('extraFiles');

export const alsoDocuments = (settings: ServerSettings): string =>
  readsDocuments(settings) ? ', in PDF, DOCX, XLSX and PPTX files too' : '';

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
