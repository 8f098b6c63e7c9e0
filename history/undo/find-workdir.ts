import { ServerFsError } from '../../contract/errors.js';
import { readFolderId } from '../../leases/folder-id.js';
import type { AgentWorkdir } from '../../settings/settings.js';
import type { Change } from '../store/changes.js';

/**
 * The workdir in which a change can be undone. A folder that came from a backup or another disk is
 * not known to be the same one, so it needs `force`.
 */
export function workdirOfChange<Workdir extends Pick<AgentWorkdir, 'alias' | 'root'>>(
  workdirs: readonly Workdir[],
  change: Pick<Change, 'alias' | 'root' | 'folderId'>,
  force: boolean | undefined,
): Workdir {
  const isSame = ({ root }: Workdir): boolean =>
    change.folderId === null ? root === change.root : readFolderId(root) === change.folderId;
  const same = workdirs.filter(isSame);
  // While the folder is still in its place, one with its alias is another, and must get none of its files.
  const idNow = readFolderId(change.root);
  const isGone = idNow === null || (change.folderId !== null && idNow !== change.folderId);
  const likely = workdirs.find(
    ({ alias, root }) => alias === change.alias && (isGone || root === change.root),
  );
  const workdir = same.find((each) => each === likely) ?? same[0] ?? (force ? likely : undefined);
  if (workdir) return workdir;
  const cause = likely
    ? `${likely.alias} no longer names the folder that was changed. If it is that folder, restored from a backup or moved to another disk, pass force: true`
    : 'the change was made in a folder that is not served here';
  throw new ServerFsError('SNAPSHOT_UNAVAILABLE', `${cause}.`);
}
