import { lstatSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { FilterRules } from '../../contract/filters.js';
import type { Approval } from '../../contract/requests.js';
import { isVisible } from '../../files/filters.js';
import { isInside } from '../../leases/is-inside.js';
import type { RuntimeDefinition } from '../../runtimes/definition.js';
import { RUNTIMES } from '../../runtimes/registry.js';
import type { Folder } from '../../settings/settings.js';

/** An edit in one of these could make git or an agent run a command, or stop it from asking. */
const neverCovered = (enabled: readonly RuntimeDefinition[] = []): string[] =>
  ['.git', ...[...RUNTIMES, ...enabled].flatMap(({ ownFiles = [] }) => ownFiles)].map((name) =>
    name.toLowerCase(),
  );

export interface EditScope {
  readonly folder: Folder;
  /** Where a private copy lies, if the task sees one at `folder`. */
  readonly copyRoot?: string | undefined;
  /** The task's own folder, absolute. */
  readonly cwd: string;
  /** The submitting server's filters, which apply on top of the folder's. */
  readonly filters: FilterRules | undefined;
  /** The enabled runtimes, among which may be agents that the owner named. */
  readonly runtimes?: readonly RuntimeDefinition[];
}

/** Whether `accept_edits` answers this approval. Whatever it does not cover goes to a person. */
export function isAcceptedEdit(approval: Approval, scope: EditScope): boolean {
  const { category, file_changes: changes = [], available_decisions: decisions } = approval;
  const asksForMore =
    approval.command_display !== undefined ||
    approval.blocked_path !== undefined ||
    approval.additional_permissions != null ||
    (approval.requested_permissions ?? []).length > 0;
  return (
    category === 'file_change' &&
    !asksForMore &&
    decisions.includes('approve_once') &&
    changes.length > 0 &&
    changes.every(({ path }) => isCovered(path, scope))
  );
}

function isCovered(
  typed: string,
  { folder, copyRoot, cwd, filters, runtimes }: EditScope,
): boolean {
  // The kernel takes `link/..` to another place than `resolve` does, and some agents expand `~`.
  if (typed.split('/').includes('..') || typed.startsWith('~')) return false;
  const absolute = resolve(cwd, typed);
  if (absolute === cwd || !isInside(absolute, cwd)) return false;
  const path = relative(folder.root, absolute);
  const names = path.split('/');
  return (
    !names.some((name) => neverCovered(runtimes).includes(name.toLowerCase())) &&
    isVisible(folder, path) &&
    isVisible({ ...folder, filters: filters ?? folder.filters }, path) &&
    // A copy shows its own files, and those that the workdir lends it.
    [folder.root, copyRoot ?? folder.root].every((root) => leadsNowhereElse(root, names))
  );
}

/** A symbolic link on the way, or a second name of the file, would change something elsewhere. */
function leadsNowhereElse(root: string, names: readonly string[]): boolean {
  try {
    return names.every((_, index) => {
      const stats = lstatSync(join(root, ...names.slice(0, index + 1)), { throwIfNoEntry: false });
      if (!stats) return true;
      return index < names.length - 1 ? stats.isDirectory() : stats.isFile() && stats.nlink === 1;
    });
  } catch {
    return false;
  }
}
