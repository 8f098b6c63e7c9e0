import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script, step } from '../../support/model-endpoint.js';
import { always, setUp } from '../harness.js';

const setUpSmall = (small: object = {}) => setUp('small', () => ({ small }));
const call = (fields: object) => step.tool('call', { title: 'Something harmless', ...fields });
const deny = (reason?: string) => ({
  approve: async () => ({ decision: 'deny' as const, granted_permission_ids: [], reason }),
});

test('an approval shows the command, or each path and the patch, and never a title in their place', async () => {
  const { run, cwd } = await setUpSmall();
  const long = Array.from({ length: 3000 }, (_, line) => `${line}\n`).join('');
  const { approvals } = await run(
    script(
      call({ kind: 'execute', rawInput: { command: 'rm a', cwd: '/elsewhere' } }),
      call({
        kind: 'edit',
        locations: [{ path: '/a' }],
        content: [{ type: 'diff', path: '/b', oldText: 'same\nold\n', newText: 'same\nnew\n' }],
      }),
      step.write('long.txt', long),
      call({ kind: 'execute' }),
      call({ kind: 'move', locations: [{ path: '/from' }], rawInput: { to: '/to' } }),
    ),
    always('approve_once'),
  );
  expect(approvals).toMatchObject([
    { category: 'command', command_display: 'rm a', relative_cwd: '/elsewhere' },
    {
      category: 'file_change',
      file_changes: [{ path: '/a' }, { path: '/b' }],
      patch: '--- /b\n+++ /b\n@@ -1,2 +1,2 @@\n same\n-old\n+new\n',
    },
    {
      file_changes: [{ path: join(cwd, 'long.txt') }],
      patch: expect.stringContaining('@@\n+0\n+1\n'),
      patch_truncated: true,
    },
    {
      category: 'other',
      command_display: undefined,
      available_decisions: ['approve_once', 'deny', 'cancel_task'],
    },
    { category: 'other', tool_input: { to: '/to' } },
  ]);
});

test('approve_session covers that exact request, and the agent is never told "always"', async () => {
  const { run, endpoint } = await setUpSmall();
  const shell = (command: string, more = {}) =>
    call({ kind: 'execute', rawInput: { command, ...more } });
  const { approvals, events } = await run(
    script(
      shell('make'),
      shell('make', { description: 'Again' }),
      shell('make clean'),
      shell('make', { cwd: '/' }),
    ),
    always('approve_session'),
  );
  expect(approvals.map((each) => each.tool_input)).toEqual([
    { command: 'make' },
    { command: 'make clean' },
    { command: 'make', cwd: '/' },
  ]);
  expect(events).toContainEqual({ event: 'approval.remembered', message: 'make' });
  expect(endpoint.requests.at(-1)!.results).toEqual(Array(4).fill('allow_once'));
});

test('a request that can only be granted for good cannot be approved', async () => {
  const { run } = await setUpSmall();
  const { approvals, result } = await run(
    script(call({ options: ['allow_always', 'reject_always'] }), step.say('{result}')),
    deny(),
  );
  expect(approvals[0]!.available_decisions).toEqual(['deny', 'cancel_task']);
  expect(result).toBe('cancelled');
});

test.each([
  { stopsAtDenial: true, reason: undefined, requests: 2 },
  { stopsAtDenial: true, reason: 'Use pnpm.', requests: 2 },
  { stopsAtDenial: false, reason: 'Use pnpm.', requests: 3 },
])(
  'after a denial the agent goes on, and hears the reason: %j',
  async ({ stopsAtDenial, reason, requests }) => {
    const { run, endpoint, files } = await setUpSmall({ stopsAtDenial });
    const { result } = await run(
      script(step.shell('touch made'), step.say('Left it.')),
      deny(reason),
    );
    expect(result).toContain('Left it.');
    expect([files(), endpoint.requests.length]).toEqual([[], requests]);
    expect(endpoint.requests.at(-1)!.prompt).toContain(
      `did not approve this: touch made${reason ? `\nThe user's reason: ${reason}` : '\n\n'}`,
    );
  },
);

test("a form becomes questions, and the answers keep their fields' types", async () => {
  const { run } = await setUpSmall();
  const properties = {
    name: { type: 'string', title: 'Name' },
    count: { type: 'integer' },
    force: { type: 'boolean' },
    colour: { type: 'string', oneOf: [{ const: 'r', title: 'Red' }] },
    sizes: { type: 'array', items: { type: 'string', enum: ['s', 'm', 'l'] } },
  };
  const answers = [
    { question_id: 'name', selected_option_ids: [], text: '007' },
    { question_id: 'count', selected_option_ids: [], text: '3' },
    { question_id: 'force', selected_option_ids: ['no'] },
    { question_id: 'colour', selected_option_ids: ['r'] },
    { question_id: 'sizes', selected_option_ids: ['s', 'l'] },
  ];
  const { questions, result } = await run(
    script(
      step.tool('form', {
        message: 'Set up?',
        requestedSchema: { properties, required: Object.keys(properties) },
      }),
      step.say('{result}'),
    ),
    { ask: async () => answers },
  );
  expect(questions).toMatchObject([
    { prompt: 'Set up?\nName', allow_free_text: true },
    { allow_free_text: true },
    { options: [{ option_id: 'yes' }, { option_id: 'no' }], allow_free_text: false },
    { options: [{ option_id: 'r', label: 'Red' }] },
    { multi_select: true },
  ]);
  expect(JSON.parse(result)).toEqual({
    action: 'accept',
    content: { name: '007', count: 3, force: false, colour: 'r', sizes: ['s', 'l'] },
  });
});
