import { sizeOnDisk } from '../../copies/disk-use.js';
import { inMib } from '../../history/limits.js';
import { copiesDir } from '../../leases/copy-workspace.js';
import { commandLine } from '../find-settings.js';
import { type Finding, ok, warn } from './finding.js';
import type { Agents } from './read-setup.js';

/** Reports the disk use of private copies, if there have been any. It needs no running Bridge. */
export async function checkCopies(agents: Agents): Promise<Finding[]> {
  const { stateDir } = agents.kind === 'remote' ? agents : agents.settings;
  const size = await sizeOnDisk(copiesDir(stateDir));
  if (size === undefined) return [];
  // The limit of a Bridge that runs apart is in its own settings.
  if (agents.kind === 'remote') return [ok('private copies', inMib(size))];
  const { maxCopiesBytes } = agents.settings;
  const use = `${inMib(size)} of ${inMib(maxCopiesBytes)}`;
  if (size < maxCopiesBytes) return [ok('private copies', use)];
  const advice = `Free some with \`${commandLine('tasks', 'discard', 'ID')}\`, or raise SERVERFS_AGENT_MAX_COPIES_BYTES.`;
  return [warn('private copies', `${use}, so no more can be made.`, advice)];
}
