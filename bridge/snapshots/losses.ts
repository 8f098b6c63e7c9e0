import { Pacer } from '../../files/pacer.js';
import { joinPath } from '../../files/path.js';
import type { Status } from '../../linux/statx.js';
import { looksBuilt } from './build-output.js';
import { entriesOf, type TreeReader, type Uncovered } from './compare.js';
import { isOmittedDirectory, kindOf, type TreeEntry } from './tree.js';

/** Content that no snapshot holds, and that went or changed during a task. */
export interface Loss {
  readonly path: string;
  /** The uncovered file or folder that it belongs to. */
  readonly top: string;
  /** Unknown for a folder that was not looked into. */
  readonly size: number | undefined;
  /** `routine` is what happens in any task: a log grows, or a folder is filled again. */
  readonly kind: 'gone' | 'overwritten' | 'routine';
  readonly isBuildOutput: boolean;
}

/** `movedIn` are covered files that stay where they are, so that what became them is not lost. */
export async function findLosses(
  getTree: TreeReader,
  uncovered: readonly Uncovered[],
  movedIn: readonly Status[],
): Promise<Loss[]> {
  const pacer = new Pacer();
  const listings: { item: Uncovered; olds: Listing; news: Listing }[] = [];
  for (const item of uncovered) {
    if (pacer.due) await pacer.rest();
    const isSameRepository = item.reason === 'repository' && item.before && item.after;
    if (item.reason === 'later' || isSameRepository) continue;
    // Two sides can be compared file by file only if both were listed.
    const isListed = [item.before, item.after].every((side) => !isUnlistedDirectory(side));
    const list = (side?: TreeEntry): Listing => listingOf(getTree, item.path, side, isListed);
    listings.push({ item, olds: list(item.before), news: list(item.after) });
  }
  const stillThere = [...movedIn, ...listings.flatMap(({ news }) => [...news.values()])];
  const survivors = new Set(stillThere.map(identityOf));

  return listings.flatMap(({ item, olds, news }) => {
    const lost = [...olds].filter(([, status]) => !survivors.has(identityOf(status)));
    const oldOnes = new Set([...olds.values()].map(identityOf));
    const written = [...news.values()].filter((status) => !oldOnes.has(identityOf(status)));
    const isRefilled =
      isOmittedDirectory(item.before) &&
      isOmittedDirectory(item.after) &&
      written.length >= lost.length;
    return lost.flatMap(([path, status]): Loss[] => {
      const isFolder = kindOf(status) === 'directory';
      if (!isFolder && (kindOf(status) !== 'file' || status.size === 0)) return [];
      const now = news.get(path);
      const isBuildOutput = item.reason === 'ignored' && looksBuilt(path);
      const hasGrown = now?.inode === status.inode && now.size > status.size;
      const isRoutine = isBuildOutput || isRefilled || hasGrown;
      const kind = isRoutine ? 'routine' : now ? 'overwritten' : 'gone';
      return [
        { path, top: item.path, size: isFolder ? undefined : status.size, kind, isBuildOutput },
      ];
    });
  });
}

/** Statuses by path. */
type Listing = ReadonlyMap<string, Status>;

/** Of a repository only a few parts are listed. */
const isUnlistedDirectory = (entry: TreeEntry | undefined): boolean =>
  entry?.kind === 'directory' ||
  (isOmittedDirectory(entry) && (!entry.inside || entry.reason === 'repository'));

function listingOf(
  getTree: TreeReader,
  path: string,
  entry: TreeEntry | undefined,
  isListed: boolean,
): Listing {
  if (!entry?.status) return new Map();
  if (!isListed || entry.kind !== 'omitted' || !entry.inside)
    return new Map([[path, entry.status]]);
  return new Map(
    [...entriesOf(getTree, entry.inside)].flatMap(([name, { status }]) =>
      status && kindOf(status) === 'file' ? [[joinPath(path, name), status] as const] : [],
    ),
  );
}

/** Stays the same when a file or a folder is renamed, and changes when it is written to. */
const identityOf = ({ inode, bornAt, size, modifiedAt }: Status): string =>
  `${inode} ${bornAt} ${size} ${modifiedAt}`;
