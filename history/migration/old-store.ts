// Reads `snapshots/v1`, which releases up to 0.9.0 wrote. `tasks/<key>.json` is a record, and
// `objects/<sha256>` a content, a tree or the plan of an undo. A file in `packs/` has many contents:
// a count, then a SHA-256 and a length for each, then the contents themselves.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { undoCoverage } from '../../contract/changes.js';
import { NO_STATUS, statusSchema } from '../../linux/status.js';
import { parseJson } from '../../wire/json.js';
import type { Change } from '../store/changes.js';
import { type Entry, kindOf } from '../tree.js';

const entryFields = z.object({
  name: z.string().default(''),
  status: statusSchema.nullable(),
  hash: z.string().optional(),
  reason: z.string().default(''),
  /** Names a list of the statuses in an omitted directory. */
  inside: z.string().nullish(),
});

const SKIPPED = new Map<string, Entry['skipped']>([
  ['filtered', 'denied'],
  ['special', 'special'],
  ['unreadable', 'unreadable'],
]);

/** This store kept nothing that git ignores, and no repository: they were past its limits. */
const entryOf = ({ status, hash, reason, inside }: z.infer<typeof entryFields>): Entry => ({
  kind: kindOf(status ?? NO_STATUS),
  ...(status ?? NO_STATUS),
  hash,
  skipped: hash ? undefined : (SKIPPED.get(reason) ?? 'limit'),
  digest: inside ?? (reason === 'repository' ? reason : undefined),
  isIgnored: reason === 'ignored' || undefined,
});

export const tree = z.object({ entries: z.array(entryFields) }).transform(({ entries }) => {
  const listed = entries.filter(({ reason }) => reason !== 'reserved');
  return new Map(listed.map((each) => [each.name, entryOf(each)]));
});

const side = entryFields.transform(entryOf).optional();

export const plan = z.object({
  /** What undo found, and what it put there. */
  steps: z.array(z.object({ path: z.string(), from: side, to: side })),
  left: z.array(z.object({ path: z.string() })),
});

const snapshot = z.object({
  tree: z.string().optional(),
  startedAt: z.number().default(0),
  unseen: z.number().optional(),
  failure: z.string().optional(),
});

const record = z.object({
  root: z.string(),
  before: snapshot,
  after: snapshot.optional(),
  recovered: z.boolean().optional(),
  coverage: undoCoverage.optional(),
  lastMove: z
    .object({ direction: z.enum(['undo', 'redo']), journal: z.string(), isFinished: z.boolean() })
    .optional(),
});
export type Record = z.infer<typeof record> & { id: string; taskId: string; kind: Change['kind'] };

const namesIn = (dir: string): string[] => (existsSync(dir) ? readdirSync(dir).sort() : []);

/** Oldest first. A record that a power cut has damaged counts as none, as it did then. */
export function readRecords(dir: string): Record[] {
  const records = namesIn(join(dir, 'tasks')).flatMap((name) => {
    const fields = parseJson(record, readFileSync(join(dir, 'tasks', name)));
    const id = decodeURIComponent(name.replace(/\.json$/, ''));
    const [taskId = id, part] = id.split('.');
    const kind = part === undefined ? 'task' : part.startsWith('apply') ? 'apply' : 'copy';
    return fields ? [{ ...fields, id, taskId, kind } as const] : [];
  });
  return records.sort((a, b) => a.before.startedAt - b.before.startedAt);
}

const [COUNT_BYTES, HASH_BYTES, LENGTH_BYTES] = [4, 32, 4];

/** A pack that a kill left short gives what it has. */
export function* contentsIn(dir: string): Generator<Buffer> {
  for (const name of namesIn(join(dir, 'objects'))) yield readFileSync(join(dir, 'objects', name));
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
