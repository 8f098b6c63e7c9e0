import type { SessionTask } from '../runtime.js';
import type { OpenedThread } from './thread.js';

/** Codex's own sandbox cannot start inside ours where the system forbids that, as Ubuntu does. */
export const lacksOwnSandbox = ({ sandbox }: SessionTask): boolean => sandbox?.canNest === false;

/**
 * Further parameters for `turn/start`. With no sandbox of its own, every command would fail. Told
 * that another confines it, Codex would run them all unasked, so it is also told to ask.
 */
export function permissionsWithoutNesting(task: SessionTask, { sandbox }: OpenedThread): object {
  if (!lacksOwnSandbox(task) || sandbox.type === 'dangerFullAccess') return {};
  return {
    sandboxPolicy: { type: 'externalSandbox', networkAccess: 'enabled' },
    approvalPolicy: 'untrusted',
  };
}
