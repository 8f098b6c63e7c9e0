import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TASK_VARIABLE } from '../leases/suspects.js';
import { defaultStateDir } from '../settings/private-paths.js';
import type { BridgeSettings } from '../settings/settings.js';
import { linkTo } from './notices.js';

const pathOf = (stateDir: string): string => join(stateDir, 'owner.key');

/**
 * Makes the key that shows an answer to be the owner's. The state folder is closed to every tool
 * and task, and is not mounted in a container, so reaching the socket is not enough to approve.
 */
export function createOwnerKey(stateDir: string): string {
  const key = randomBytes(32).toString('hex');
  rmSync(pathOf(stateDir), { force: true });
  writeFileSync(pathOf(stateDir), key, { mode: 0o600, flag: 'wx' });
  return key;
}

/** `undefined` if this user may not read it, or if an agent runs this program. */
export function readOwnerKey(stateDir: string): string | undefined {
  try {
    return process.env[TASK_VARIABLE] ? undefined : readFileSync(pathOf(stateDir), 'utf8');
  } catch {
    return undefined;
  }
}

/** What a chat is told about an approval that only the owner can give. It shows no host path. */
export const askTheOwner = (settings: Settings, taskId: string, requestId: string): string =>
  `Only the owner can approve. ${wayToApprove(settings, taskId, requestId)} You can still deny the request, or cancel the task.`;

type Settings = Pick<BridgeSettings, 'stateDir' | 'ownersWays'>;

function wayToApprove({ stateDir, ownersWays }: Settings, id: string, requestId: string): string {
  if (ownersWays?.consoleUrl)
    return `Ask the person to open ${linkTo(ownersWays.consoleUrl, id)} .`;
  if (ownersWays?.hasCards)
    return "Ask the person to use the task's card, which show_agent_task shows.";
  const flags =
    stateDir === defaultStateDir(process.env)
      ? ''
      : " The state folder is not the default one, so they must add the server's `--env-file`, `--config` or `--state-dir` to both.";
  return `Ask the person to run \`serverfs tasks show ${id}\` on the server, and then \`serverfs tasks approve ${id} --request ${requestId}\`.${flags}`;
}
