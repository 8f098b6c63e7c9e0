import { constants } from 'node:fs';
import { z } from 'zod';
import type { Status } from '../../linux/statx.js';

export const objectHash = z.string().regex(/^[0-9a-f]{64}$/);

export const status = z.object({
  mode: z.number(),
  uid: z.number(),
  gid: z.number(),
  inode: z.number(),
  size: z.number(),
  bornAt: z.number().nullable(),
  changedAt: z.number(),
  modifiedAt: z.number(),
});

const covered = z.object({
  name: z.string(),
  status,
  /** Any later write is sure to change `status`, so an equal status means equal content. */
  settled: z.boolean(),
  kind: z.enum(['file', 'link', 'directory']),
  /** Names a file's bytes, a link's target or a directory's own tree. */
  hash: objectHash,
});
export type Covered = z.infer<typeof covered>;

/** Known to be there, so that it is never mistaken for something that a task added or deleted. */
const omitted = z.object({
  name: z.string(),
  status: status.nullable(),
  kind: z.literal('omitted'),
  reason: z.enum([
    'repository',
    'reserved',
    'filtered',
    'deep',
    'ignored',
    'oversize',
    'limit',
    'special',
    'unreadable',
  ]),
  /**
   * For a directory: a tree with the status, but not the content, of everything below it. It is
   * `null` if there was too much to list.
   */
  inside: objectHash.nullish(),
});
export type Omitted = z.infer<typeof omitted>;

export type TreeEntry = Covered | Omitted;

/** One directory. A tree that no task touched keeps its hash, and is shared by their snapshots. */
export const tree = z.object({
  entries: z.array(z.discriminatedUnion('kind', [covered, omitted])),
});
export type Tree = z.infer<typeof tree>;

export function kindOf({ mode }: Pick<Status, 'mode'>): Covered['kind'] | 'special' {
  const type = mode & constants.S_IFMT;
  if (type === constants.S_IFREG) return 'file';
  if (type === constants.S_IFDIR) return 'directory';
  return type === constants.S_IFLNK ? 'link' : 'special';
}

export const permissionsOf = ({ mode }: Pick<Status, 'mode'>): number => mode & 0o7777;

export const isSameStatus = (a: Status | null, b: Status | null): boolean =>
  a?.changedAt === b?.changedAt &&
  a?.modifiedAt === b?.modifiedAt &&
  a?.inode === b?.inode &&
  a?.size === b?.size &&
  a?.mode === b?.mode;

export const isOmittedDirectory = (entry: TreeEntry | undefined): entry is Omitted =>
  entry?.kind === 'omitted' && entry.status !== null && kindOf(entry.status) === 'directory';

/** What is at a path on one side of a change. A file too large for a snapshot has no `hash`. */
export const side = covered
  .pick({ kind: true, status: true })
  .extend({ hash: objectHash.optional() });
export type Side = z.infer<typeof side>;

export const hasSameMode = (a: Side, b: Side): boolean =>
  permissionsOf(a.status) === permissionsOf(b.status);

/** Two directories with the same mode, of which only the content may differ. */
export const isSameDirectory = (a: Side | undefined, b: Side | undefined): boolean =>
  a?.kind === 'directory' && b?.kind === 'directory' && hasSameMode(a, b);
