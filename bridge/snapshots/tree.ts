import { constants } from 'node:fs';
import { z } from 'zod';
import type { Status } from '../../linux/statx.js';

export const objectHash = z.string().regex(/^[0-9a-f]{64}$/);

const status = z.object({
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
    'filtered',
    'deep',
    'ignored',
    'oversize',
    'special',
    'unreadable',
  ]),
});
export type Omitted = z.infer<typeof omitted>;

export type TreeEntry = Covered | Omitted;

/** One directory. A tree that no task touched keeps its hash, and is shared by their snapshots. */
export const tree = z.object({
  /** Stands for the filters and ignore rules that were in force here. */
  rules: z.string(),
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

/** File times lag the clock by up to a kernel tick, and some file systems round them to 2 s. */
export const isSurelyBefore = (fileTime: number, clockTime: number): boolean =>
  fileTime + (fileTime % 1000 === 0 ? 2000 : 20) < clockTime;
