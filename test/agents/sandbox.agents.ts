import { expect, test } from 'vitest';
import { RULE, testInstructions } from '../sandbox/instructions-suite.js';
import { describeReach, startApproving } from '../sandbox/reach-suite.js';
import { REAL_ACP_AGENTS } from '../support/acp-agents.js';
import { step } from '../support/model-endpoint.js';

describeReach(REAL_ACP_AGENTS);

const WORK = [step.shell('echo new > made'), step.say('Done.')];

test.each(['gemini', 'qwen'])('%s works though its settings ask for a container', async (name) => {
  const { finish } = await startApproving(name, { user: { [name]: { tools: { sandbox: true } } } });
  expect(await finish(WORK)).toMatchObject({ status: 'succeeded', changed_files: ['made'] });
});

test("a task says why Gemini's sandbox for tools cannot start", async () => {
  const security = { auth: { selectedType: 'gemini-api-key' }, toolSandboxing: true };
  const { finish } = await startApproving('gemini', { user: { gemini: { security } } });
  expect((await finish(WORK)).warnings).toEqual([
    { code: 'outside_sandbox', message: expect.stringContaining('a sandbox inside this one') },
  ]);
});

testInstructions([
  [
    'gemini',
    'an import',
    { home: { '.gemini/GEMINI.md': '@./parts/rule.md', '.gemini/parts/rule.md': RULE } },
  ],
  ['qwen', 'its rules', { home: { '.qwen/rules/rule.md': RULE } }],
  ['copilot', 'its folder', { home: { '.copilot/instructions/own.instructions.md': RULE } }],
  ['opencode', "Claude Code's file", { home: { '.claude/CLAUDE.md': RULE } }],
  [
    'opencode',
    'files that a glob names',
    {
      user: { opencode: { instructions: ['~/.config/opencode/rules/*.md'] } },
      home: { '.config/opencode/rules/rule.md': RULE },
    },
  ],
]);
