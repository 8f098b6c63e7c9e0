// Where the things that a copy borrows are. A mount moves along with a folder above it.

import { statusOf, walk } from '../files/walk.js';
import { entryAt, identityOf } from '../history/tree.js';
import { DirectoryHandle } from '../linux/directory-handle.js';
import { closing } from '../linux/handle.js';
import { hasNoLink } from '../linux/real-path.js';
import { unlessUnreadable } from '../linux/unless.js';
import type { CopyRow, Loan } from '../persistence/copies.js';
import { realRoot } from './places.js';
import { baseOf } from './records.js';
import type { CopyServices } from './services.js';

export type NewLoan = Pick<Loan, 'path' | 'kind' | 'isReadOnly'>;

/** For loans whose empty files and folders have just been made in the copy at `root`. */
export const noteLoans = (root: string, loans: readonly NewLoan[]): Loan[] =>
  loans.map((loan) => ({ earlierPaths: [], ...loan, identity: identityAt(root, loan.path) ?? '' }));

/** The copy, with each loan at the path that it has there now. */
export async function followLoans(
  { settings, store }: Pick<CopyServices, 'settings' | 'store'>,
  id: string,
): Promise<CopyRow> {
  const copy = store.copies.get(id);
  const root = realRoot(settings.stateDir, copy);
  const layout = copy.layout_json;
  if (!layout || !hasNoLink(root)) return copy;
  if (layout.loans.every(({ path, identity }) => identityAt(root, path) === identity)) return copy;

  const found = new Map(layout.loans.map(({ identity, path }) => [identity, path]));
  await walk(root, {
    visit(entry, directory) {
      const status = statusOf(entry, directory);
      if (status && found.has(identityOf(status))) found.set(identityOf(status), entry.path);
      return undefined;
    },
  });
  const loans = layout.loans.map((loan) => {
    const path = found.get(loan.identity) ?? loan.path;
    return path === loan.path
      ? loan
      : { ...loan, path, earlierPaths: [...loan.earlierPaths, loan.path] };
  });
  store.copies.update(id, { layout_json: { ...layout, loans } });
  return store.copies.get(id);
}

/** Where the workdir has it. Data moves there with an apply, and a cache never does. */
export function lentFrom(services: CopyServices, copy: CopyRow, loan: Loan): string {
  const paths = [...loan.earlierPaths, loan.path];
  const base = loan.kind === 'data' ? baseOf(services, copy) : undefined;
  const isAppliedPlace = (path: string): boolean => {
    const entry = base && entryAt(services.history.objects, base.tree, path);
    return entry !== undefined && identityOf(entry) === loan.identity;
  };
  return paths.find(isAppliedPlace) ?? loan.earlierPaths[0] ?? loan.path;
}

function identityAt(root: string, path: string): string | undefined {
  const status = closing(DirectoryHandle.open(root), (top) =>
    unlessUnreadable(() => top.statusBeneath(path)),
  );
  return status && identityOf(status);
}
