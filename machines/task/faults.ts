import { ServerFsError } from '../../contract/errors.js';
import type { Fault } from '../../contract/outcome.js';

const CONTINUE = 'Submit again with continue_from_task_id to go on from there.';

/** The endings that the Bridge itself brings about. */
export const FAULTS = {
  deadline: {
    code: 'AGENT_TASK_TIMED_OUT',
    message: `The task passed its deadline. ${CONTINUE}`,
  },
  unanswered: {
    code: 'AGENT_INTERACTION_TIMED_OUT',
    message: `Nobody answered the agent's request in time. ${CONTINUE}`,
  },
  shutdown: {
    code: 'BRIDGE_SHUTDOWN',
    message: `The Bridge was stopped. ${CONTINUE}`,
  },
  restarted: {
    code: 'BRIDGE_RESTARTED',
    message: `The Bridge went away while the task ran. ${CONTINUE}`,
  },
  crashed: {
    code: 'BRIDGE_PROTOCOL_ERROR',
    message: `The Bridge could not go on with the task; its log says why. ${CONTINUE}`,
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
    message: `The agent was silent for longer than its idle limit. ${CONTINUE}`,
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
