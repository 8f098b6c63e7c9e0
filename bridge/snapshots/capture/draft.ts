import type { Status } from '../../../linux/statx.js';
import { type Covered, isSameStatus, type Omitted, type Tree, type TreeEntry } from '../tree.js';

/** A directory as a scan found it. Limits may still take entries out of it. */
export interface Draft {
  readonly path: string;
  readonly entries: DraftEntry[];
  /** How many entries it has, at any depth. */
  count: number;
  /** The same directory in the baseline. */
  readonly known: { readonly hash: string; readonly tree: Tree } | undefined;
}

/** A file or link whose content is not in the store yet. */
export type Unsaved = Omit<Covered, 'hash'> & { readonly hash: undefined };

export interface Subdirectory {
  readonly kind: 'draft';
  readonly name: string;
  readonly status: Status;
  readonly settled: boolean;
  readonly draft: Draft;
  /** Its entry in the baseline, if its own status is the same. */
  readonly unchanged: Covered | undefined;
}

export type DraftEntry = TreeEntry | Unsaved | Subdirectory;

export const isUnsaved = (entry: DraftEntry): entry is Unsaved =>
  entry.kind !== 'draft' && entry.kind !== 'omitted' && entry.hash === undefined;

/** Calls `visit` for every entry but the covered directories themselves. */
export function forEachLeaf(
  draft: Draft,
  visit: (entry: TreeEntry | Unsaved, parent: Draft, index: number) => void,
): void {
  draft.entries.forEach((entry, index) => {
    if (entry.kind === 'draft') forEachLeaf(entry.draft, visit);
    else visit(entry, draft, index);
  });
}

/** Returns `old` itself where it still holds, by which an unchanged directory is known. */
export function omit(
  { name, status, inside }: Pick<Omitted, 'name' | 'status' | 'inside'>,
  reason: Omitted['reason'],
  old?: TreeEntry,
): Omitted {
  const isSame = old?.kind === 'omitted' && old.reason === reason && old.inside === inside;
  if (isSame && isSameStatus(old.status, status)) return old;
  return { name, status, kind: 'omitted', reason, inside };
}
