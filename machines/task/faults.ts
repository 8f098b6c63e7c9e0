import { ServerFsError } from '../../contract/errors.js';
import type { Fault } from '../../contract/outcome.js';

/** The endings that the Bridge itself brings about. */
export const FAULTS = {
  deadline: {
    code: 'AGENT_TASK_TIMED_OUT',
    message: 'The task passed its deadline.',
    canGoOn: true,
  },
  unanswered: {
    code: 'AGENT_INTERACTION_TIMED_OUT',
    message: "Nobody answered the agent's request in time.",
    canGoOn: true,
  },
  shutdown: {
    code: 'BRIDGE_SHUTDOWN',
    message: 'The Bridge was stopped.',
    canGoOn: true,
  },
  restarted: {
    code: 'BRIDGE_RESTARTED',
    message: 'The Bridge went away while the task ran.',
    canGoOn: true,
  },
  crashed: {
    code: 'BRIDGE_PROTOCOL_ERROR',
    message: 'The Bridge could not go on with the task; its log says why.',
    canGoOn: true,
  },
  neverStarted: {
    code: 'AGENT_RUNTIME_NOT_READY',
    message: 'The agent did not take the prompt in time. Check it with `serverfs doctor`.',
  },
  notCopied: {
    code: 'COPY_FAILED',
    message:
      'The private copy was not ready in time. Submit with a smaller `path`, or without isolated.',
  },
  notSetUp: {
    code: 'COPY_SETUP_FAILED',
    message: "The owner's set-up command did not end in time, so the agent was not started.",
  },
  silent: {
    code: 'AGENT_PROVIDER_DISCONNECTED',
    message: 'The agent was silent for longer than its idle limit.',
    canGoOn: true,
  },
  unproven: {
    code: 'AGENT_PROVIDER_DISCONNECTED',
    message:
      "The agent's processes may still be running. If the workdir stays blocked, run `serverfs recover` on the server.",
  },
} satisfies Record<string, Fault>;

/** Why a step of making a private copy has failed. */
export const copyFaultOf = ({ event: { error } }: { event: { error: unknown } }): Fault =>
  error instanceof ServerFsError
    ? { code: error.code, message: error.message }
    : {
        code: 'COPY_FAILED',
        message: "The private copy could not be made. The Bridge's log says why.",
      };

/** Why a task whose check has just failed gets no further round. */
export const checkFault = (rounds: number, isStuck: boolean): Fault => ({
  code: 'CHECK_FAILED',
  message: `The check failed in round ${rounds}, ${isStuck ? 'in which the agent changed nothing' : 'the last one allowed'}.`,
  canGoOn: true,
});
