import type { Decision } from '../contract/requests.js';

/** Refusing is always possible. Approving for the session needs the provider's help. */
export const offerDecisions = (forSession: boolean): Decision[] =>
  forSession
    ? ['approve_once', 'approve_session', 'deny', 'cancel_task']
    : ['approve_once', 'deny', 'cancel_task'];
