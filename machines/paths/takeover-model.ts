import { type TakeoverContext, takeoverMachine } from '../takeover-machine.js';
import type { Model } from './generate-paths.js';

/** Names stand in for the Bridges, which the machine only compares. */
export const takeover: Model<TakeoverContext> = {
  machine: takeoverMachine,
  input: { maxAttempts: 2 },
  summarise: ({ bridge, failure, attempts }) => ({ bridge, failure: failure?.reason, attempts }),
  payloads: ({ bridge }) => ({
    'xstate.done.actor.host': [{ output: 'own Bridge' }, {}],
    'xstate.done.actor.join': [{ output: "owner's Bridge" }, {}],
    'call.unsent': [{ bridge }, { bridge: 'earlier Bridge' }],
  }),
};
