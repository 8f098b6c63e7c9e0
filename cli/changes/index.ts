// `serverfs changes` opens the history itself, so no server need be running.

import { ServerFsError } from '../../contract/errors.js';
import { diffChange } from '../../history/diff/diff.js';
import { History } from '../../history/history.js';
import type { Change } from '../../history/store/changes.js';
import { workdirOfChange } from '../../history/undo/find-workdir.js';
import { undoNow } from '../../history/undo/undo.js';
import { isInside } from '../../leases/is-inside.js';
import { acquireLease } from '../../leases/lease.js';
import type { Flags } from '../../settings/flags.js';
import { readHistorySettings } from '../../settings/history.js';
import { findBridge } from '../bridge/find-bridge.js';
import { commandLine } from '../find-settings.js';
import { createLog } from '../log.js';
import { printDiff, printUndo, type UndoFlags, undoRequestOf } from '../terminal/changes.js';
import { createOutput } from '../terminal/output.js';
import { folderOf, printChanges } from './list.js';

export type ChangesAction = 'list' | 'show' | 'undo' | 'discard';

export interface ChangesFlags extends Flags, UndoFlags {
  readonly json?: boolean;
  readonly limit: number;
}

export async function runChanges(
  action: ChangesAction,
  typed: string | undefined,
  flags: ChangesFlags,
): Promise<void> {
  const { stateDir } = findBridge(flags);
  const settings = readHistorySettings(stateDir, { env: {} });
  // Only the server knows its own limits for sure, so this command removes nothing.
  const history = new History(
    { ...settings, maxBytes: Infinity, retentionMs: Infinity },
    createLog('WARNING'),
  );
  const output = createOutput(flags.json);
  try {
    // What happens in a private copy belongs to `serverfs tasks`.
    const all = history.exists ? await history.use(async () => history.changes.all()) : [];
    const changes = all.filter(({ root, kind }) => kind !== 'copy' && !isInside(root, stateDir));
    if (action === 'list') return await printChanges(history, changes, typed, flags.limit, output);

    const change = findByPrefix(changes, typed ?? '');
    const folder = folderOf(change);
    if (action === 'show') {
      return await printDiff(
        (offset) => diffChange(history, folder, change.id, { offset }),
        output,
      );
    }
    if (action === 'discard') {
      history.changes.pin(change.parentId ?? change.id, false);
      return output.print({ change_id: change.id, kept: false }, `${change.id} will now expire.`);
    }
    const lease = acquireLease(stateDir, workdirOfChange([folder], change, flags.force));
    const { signal } = new AbortController();
    const undoing = undoNow(history, folder, change.id, undoRequestOf(flags), signal);
    printUndo(await undoing.finally(() => lease.release()), flags, output);
  } finally {
    await history.close();
  }
}

function findByPrefix(changes: readonly Change[], typed: string): Change {
  const prefix = typed.trim().toLowerCase();
  const fitting = changes.filter(
    ({ id }) => id.startsWith(prefix) || id.slice('chg_'.length).startsWith(prefix),
  );
  const [first, second] = fitting;
  const found = fitting.find(({ id }) => id === prefix) ?? (second || !prefix ? undefined : first);
  if (found) return found;
  const cause = first
    ? 'fits several changes. Type more of the id'
    : `fits no change. \`${commandLine('changes', 'list')}\` shows them`;
  throw new ServerFsError('INVALID_REQUEST', `${JSON.stringify(typed)} ${cause}.`);
}
