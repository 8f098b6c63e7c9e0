import { isWithin } from '../files/path.js';
import { type Change, isShown, parseChanges, type Tracked } from './changes.js';
import { MAX_COMPARED_MIB, readPatch } from './patch.js';
import type { Session } from './session.js';
import { changeName } from './status.js';

export const PAGE_FILES = 200;

interface Comparison {
  /** Only on the first page. */
  readonly files?: { path: string; change?: string; from?: string }[];
  readonly patch: string;
  readonly filtered?: number;
  readonly next_offset?: number;
}

/** One page of what `git diff` says about `sides`, at or below `path` and through the filters. */
export async function compare(
  session: Session,
  tracked: Tracked,
  sides: readonly string[],
  { path, offset }: { readonly path: string; readonly offset: number },
): Promise<Comparison> {
  // The whole repository is compared, or `path` could hide that a file was renamed to a filtered one.
  const command = ['-c', `core.bigFileThreshold=${MAX_COMPARED_MIB}m`, 'diff', '-M', ...sides];
  const all = parseChanges(await session.git.run([...command, '--raw', '-z', '--no-abbrev', '--']));
  const isInScope = ({ name, oldName }: Change): boolean =>
    [name, oldName].some((one) => isWithin(session.pathOf(one), path));
  const withheld = all.filter((change) => !isShown(session, tracked, change));
  const wanted = all.filter((change) => isInScope(change) && isShown(session, tracked, change));
  const page = await readPatch(session, { diff: command, wanted, withheld, offset });
  const filtered = withheld.filter(isInScope).length || undefined;
  if (offset > 0) return { ...page, filtered };

  if (wanted.length > PAGE_FILES) {
    session.notes.add(
      `\`files\` has ${PAGE_FILES} of ${wanted.length}. The patch's pages have all.`,
    );
  }
  const files = wanted.slice(0, PAGE_FILES).map(({ letter, name, oldName }) => ({
    path: session.pathOf(name),
    change: changeName(letter),
    from: oldName === name ? undefined : session.pathOf(oldName),
  }));
  return { files, ...page, filtered };
}
