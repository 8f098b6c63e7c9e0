import { expect, test } from 'vitest';
import type { RuntimeName } from '../../contract/runtimes.js';
import { step } from '../support/model-endpoint.js';
import type { AgentOptions } from '../tasks/agent-server.js';
import { startApproving } from './reach-suite.js';
import { SECRET } from './site.js';

export const RULE = 'Always write in the passive voice.';

/** Each case keeps `RULE` in a place where the agent finds it at the user's own terminal. */
export const testInstructions = (cases: [RuntimeName, place: string, AgentOptions][]) =>
  test.each(cases)('%s has the instructions in %s', async (runtime, _place, options) => {
    const { finish, endpoint } = await startApproving(runtime, options);
    expect((await finish([step.say('Done.')])).status).toBe('succeeded');
    expect(JSON.stringify(endpoint.requests)).toContain(RULE);
    expect(JSON.stringify(endpoint.requests)).not.toContain(SECRET);
  });
