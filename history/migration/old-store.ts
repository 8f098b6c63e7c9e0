// Reads `snapshots/v1`, which releases up to 0.9.0 wrote. `tasks/<key>.json` is a record, and
// `objects/<sha256>` a content, a tree or the plan of an undo. A file in `packs/` has many contents:
// a count, then a SHA-256 and a length for each, then the contents themselves.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { undoCoverage } from '../../contract/changes.js';
import { entrySchema } from '../tree.js';

const status = entrySchema.omit({
  kind: true,
  hash: true,
  skipped: true,
  digest: true,
  isIgnored: true,
});

const oldEntry = z.object({
  status: status.nullable(),
  hash: z.string().optional(),
  reason: z.string().optional(),
  /** Names a list of the statuses in an omitted directory. */
  inside: z.string().nullish(),
});
export type OldEntry = z.infer<typeof oldEntry>;

export const oldTree = z.object({ entries: z.array(oldEntry.extend({ name: z.string() })) });

export const oldPlan = z.object({
  /** What undo found, and what it put there. */
  steps: z.array(
    z.object({ path: z.string(), from: oldEntry.optional(), to: oldEntry.optional() }),
  ),
  left: z.array(z.object({ path: z.string() })),
});

const oldSnapshot = z.object({
  tree: z.string().optional(),
  startedAt: z.number().default(0),
  unseen: z.number().optional(),
  failure: z.string().optional(),
});
export type OldSnapshot = z.infer<typeof oldSnapshot>;

const oldRecord = z.object({
  root: z.string(),
  before: oldSnapshot,
  after: oldSnapshot.optional(),
  recovered: z.boolean().optional(),
  coverage: undoCoverage.optional(),
  lastMove: z
    .object({ direction: z.enum(['undo', 'redo']), journal: z.string(), isFinished: z.boolean() })
    .optional(),
});
export type OldRecord = z.infer<typeof oldRecord> & { readonly key: string };

const namesIn = (dir: string): string[] => (existsSync(dir) ? readdirSync(dir).sort() : []);

/** Oldest first. A record that a power cut has damaged counts as none, as it did then. */
export function readRecords(dir: string): OldRecord[] {
  const records = namesIn(join(dir, 'tasks')).flatMap((name) => {
    const record = parseOrNothing(oldRecord, readFileSync(join(dir, 'tasks', name)));
    return record ? [{ ...record, key: decodeURIComponent(name.replace(/\.json$/, '')) }] : [];
  });
  return records.sort((a, b) => a.before.startedAt - b.before.startedAt);
}

export function parseOrNothing<Value>(
  schema: z.ZodType<Value>,
  bytes: Buffer | undefined,
): Value | undefined {
  try {
    return schema.parse(JSON.parse(String(bytes)));
  } catch {
    return undefined;
  }
}

export const objectFiles = (dir: string): string[] =>
  namesIn(join(dir, 'objects'))
    .filter((name) => /^[0-9a-f]{64}$/.test(name))
    .map((name) => join(dir, 'objects', name));

const [COUNT_BYTES, HASH_BYTES, LENGTH_BYTES] = [4, 32, 4];

/** A pack that a kill left short gives what it has. */
export function* packedContents(dir: string): Generator<Buffer> {
  for (const name of namesIn(join(dir, 'packs'))) {
    const pack = readFileSync(join(dir, 'packs', name));
    const count = pack.length < COUNT_BYTES ? 0 : pack.readUInt32LE();
    const headBytes = COUNT_BYTES + count * (HASH_BYTES + LENGTH_BYTES);
    for (let at = COUNT_BYTES, start = headBytes; at < headBytes && start <= pack.length; ) {
      const length = pack.readUInt32LE(at + HASH_BYTES);
      yield pack.subarray(start, start + length);
      start += length;
      at += HASH_BYTES + LENGTH_BYTES;
    }
  }
}
