import { ServerFsError } from '../contract/errors.js';
import type { Writer } from './folder-lock.js';

/** The writer shares this server's Bridge, so the chat can reach its task. */
export const busy = (alias: string, taskId?: string): ServerFsError =>
  new ServerFsError(
    'WORKDIR_BUSY',
    taskId === undefined
      ? `another writer is changing ${alias}. Try again shortly.`
      : `task ${taskId} is changing ${alias}. Wait for it with get_agent_task, or cancel it.`,
  );

export const blocked = (alias: string): ServerFsError =>
  new ServerFsError(
    'WORKDIR_RECOVERY_REQUIRED',
    `an agent may still be running in ${alias}. Ask the person at the server to run \`serverfs recover ${alias}\`.`,
  );

export function usedByAnotherServer(alias: string, { kind, taskId }: Writer): ServerFsError {
  const place = `${alias}, or a folder that overlaps it`;
  if (kind === 'marker') {
    return new ServerFsError(
      'WORKDIR_RECOVERY_REQUIRED',
      `an agent of another ServerFS server may still be running in ${place}. Ask the person at the server to run \`serverfs recover\` with that server's settings.`,
    );
  }
  return new ServerFsError(
    'WORKDIR_BUSY',
    taskId === undefined
      ? `another writer is changing ${place}. Try again shortly.`
      : `task ${taskId} of another ServerFS server is changing ${place}. This server cannot follow or cancel it, so try again when it has ended.`,
  );
}
