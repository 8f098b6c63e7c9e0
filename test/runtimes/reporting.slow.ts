import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REROUTED_MODEL, SUBSTITUTE_MODEL, script, step } from '../support/model-endpoint.js';
import { always, review, setUp } from './harness.js';

test.each(['codex', 'claude'])(
  '%s names a model that answers in place of the chosen one',
  async (name) => {
    const { warnings } = await (await setUp(name)).run(script(step.shell('ls')), {
      model: REROUTED_MODEL,
    });
    expect(warnings.filter(({ code }) => code === 'model_changed')).toEqual([
      {
        code: 'model_changed',
        message: expect.stringContaining(`${SUBSTITUTE_MODEL} in place of ${REROUTED_MODEL}`),
      },
    ]);
  },
);

test.each(['codex', 'claude'])(
  "%s reports each command's exit code and the end of its output",
  async (name) => {
    const { events } = await (await setUp(name)).run(
      script(step.shell('echo fine'), step.shell('seq 1500; echo broken; exit 3')),
      always('approve_once'),
    );
    expect(events.filter((event) => 'exit_code' in event)).toMatchObject([
      { status: 'completed', exit_code: 0, output: expect.stringMatching(/fine\n?$/) },
      {
        status: 'failed',
        exit_code: 3,
        output: expect.stringMatching(/^(?=[^]{4000}$)[^]*1500\nbroken/),
        output_truncated: true,
      },
    ]);
  },
);

test.each(['codex', 'claude', 'qoder'])(
  "a denial's reason reaches the model of %s with the denial",
  async (name) => {
    const agent = await setUp(name);
    const { warnings } = await agent.run(
      script(step.escalate('touch a'), step.say('Understood.')),
      {
        approve: async () => ({
          decision: 'deny',
          granted_permission_ids: [],
          reason: 'Use b instead.',
        }),
      },
    );
    expect(agent.endpoint.requests.map(({ body }) => body.includes('Use b instead.'))).toEqual([
      false,
      true,
    ]);
    expect([warnings, agent.files()]).toEqual([[], []]);
  },
);

test.each([
  ['codex', { codex: 'sandbox_mode = "workspace-write"' }],
  ['claude', { claude: { permissions: { defaultMode: 'acceptEdits' } } }],
  ['qoder', { qoder: { permissions: { allow: ['Write'] } } }],
])(
  "a review on %s goes on as a writing task, with the user's own permissions",
  async (name, world) => {
    const agent = await setUp(name, () => world);
    const { sessionId } = await agent.run('The plan is 4711.', review);
    const { approvals } = await agent.run(
      script(step.write(join(agent.cwd, 'a'), '1\n'), step.escalate('git init --quiet nested')),
      { ...always('approve_once'), resumeSessionId: sessionId },
    );
    expect(approvals).toMatchObject([{ category: 'command' }]);
    expect(agent.files()).toEqual(['a', 'nested']);
    expect(agent.endpoint.requests.at(-1)?.prompt).toContain('The plan is 4711.');
  },
);
