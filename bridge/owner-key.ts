import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defaultStateDir } from '../settings/private-paths.js';

const pathOf = (stateDir: string): string => join(stateDir, 'owner.key');

/**
 * Makes the key with which `serverfs tasks` shows that it is the owner. The state folder is closed
 * to every tool and is not mounted in a container, so reaching the socket is not enough to approve.
 */
export function createOwnerKey(stateDir: string): string {
  const key = randomBytes(32).toString('hex');
  writeFileSync(pathOf(stateDir), key, { mode: 0o600, flag: 'wx' });
  return key;
}

export const removeOwnerKey = (stateDir: string): void => rmSync(pathOf(stateDir), { force: true });

/** `undefined` if the Bridge asks for none, or this user may not read it. */
export function readOwnerKey(stateDir: string): string | undefined {
  try {
    return readFileSync(pathOf(stateDir), 'utf8');
  } catch {
    return undefined;
  }
}

/** What a chat is told about an approval that only the owner can give. It shows no host path. */
export function askTheOwner(stateDir: string, taskId: string, requestId: string): string {
  const flags =
    stateDir === defaultStateDir(process.env)
      ? ''
      : " The state folder is not the default one, so they must add the server's `--env-file`, `--config` or `--state-dir` to both.";
  return `Only the owner can approve. Ask the person to run \`serverfs tasks show ${taskId}\` on the server, and then \`serverfs tasks approve ${taskId} --request ${requestId}\`.${flags} You can still deny the request, or cancel the task.`;
}
