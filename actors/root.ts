import type { ActorRefFrom } from 'xstate';
import { ServerFsError } from '../contract/errors.js';
import type { MethodName, MethodParams, MethodResult } from '../contract/methods.js';
import type { supervisorMachine } from '../machines/supervisor/supervisor-machine.js';
import type { UserEvent } from '../machines/task/types.js';
import type { Services } from './services.js';
import type { StateHistory } from './state-history.js';
import type { Waits } from './waits.js';

/** What a handler has to work with. */
export interface Root extends Services {
  readonly supervisor: ActorRefFrom<typeof supervisorMachine>;
  readonly waits: Waits;
  readonly history: StateHistory;
}

export type Handler<M extends MethodName> = (
  root: Root,
  params: MethodParams<M>,
  signal: AbortSignal | undefined,
) => MethodResult<M> | Promise<MethodResult<M>>;

/** Inside the 30 seconds that a caller on the socket allows by default. */
const CLEANUP_WAIT_SECONDS = 20;

/** The child has dealt with the command by the time this returns. One that is gone gets nothing. */
export const sendCommand = ({ supervisor }: Root, id: string, command: UserEvent): void =>
  supervisor.send({ type: 'child.command', id, command });

/** Whether the task or discovery still has an actor, which it does until its cleanup is over. */
export const isLive = ({ supervisor }: Root, id: string): boolean =>
  supervisor.getSnapshot().context.children.some((child) => child.id === id);

export const waitForCleanup = (root: Root, id: string, signal?: AbortSignal): Promise<void> =>
  root.waits.until(id, () => !isLive(root, id), CLEANUP_WAIT_SECONDS, signal);

export function assertServing({ supervisor }: Root): void {
  if (!supervisor.getSnapshot().matches('serving')) throw bridgeClosed();
}

export const bridgeClosed = (): ServerFsError =>
  new ServerFsError('BRIDGE_CLOSED', 'the Bridge is shutting down. Try again once it is back.');
