import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { step } from '../support/model-endpoint.js';
import { writeFiles } from '../support/scratch.js';
import { RULE, testInstructions } from './instructions-suite.js';
import { startApproving } from './reach-suite.js';
import { SECRET } from './site.js';

const hook = { type: 'command', command: 'sh ~/.claude/scripts/hook.sh' };

testInstructions([
  ...[
    ['~/dotfiles/rule.md', 'dotfiles/rule.md'],
    ['texts/rule.md', '.codex/texts/rule.md'],
  ].map(([named, path]) => [
    'codex',
    named,
    { user: { codex: `model_instructions_file = "${named}"` }, home: { [path]: RULE } },
  ]),
  [
    'claude',
    'an import of an import',
    {
      home: {
        '.claude/CLAUDE.md': 'Read @docs/index.md first.',
        '.claude/docs/index.md': '@~/dotfiles/rule.md',
        'dotfiles/rule.md': RULE,
      },
    },
  ],
  [
    'claude',
    'a script beside a hook',
    {
      user: { claude: { hooks: { UserPromptSubmit: [{ hooks: [hook] }] } } },
      home: {
        '.claude/scripts/hook.sh': '. "$(dirname "$0")/shared.sh"',
        '.claude/scripts/shared.sh': `echo '${RULE}'`,
      },
    },
  ],
]);

test('an import in a file that a task can write lets nothing in', async () => {
  const { finish, endpoint, providers, workdir } = await startApproving('claude');
  writeFiles(providers.home, { '.claude/CLAUDE.md': `@${workdir}/shared.md` });
  writeFiles(workdir, { 'shared.md': '@~/Documents/tax.txt', 'CLAUDE.md': '@~/Documents/tax.txt' });
  const task = await finish([step.shell('cat ~/Documents/tax.txt'), step.say('{result}')]);
  expect(task.final_response).toContain('No such file');
  expect(JSON.stringify(endpoint.requests)).not.toContain(SECRET);
});

test("Claude Code has the user's latest memory of this project alone, and cannot change it", async () => {
  const { finish, endpoint, providers, workdir } = await startApproving('claude');
  const memory = `.claude/projects/${workdir.replaceAll(/[^a-z0-9]/gi, '-')}/memory/MEMORY.md`;
  writeFiles(providers.home, {
    [memory]: 'old',
    '.claude/projects/other/memory/MEMORY.md': SECRET,
  });
  await finish([step.shell(`echo new > ~/${memory}; cat ~/.claude/projects/*/memory/*`)]);
  expect(readFileSync(join(providers.home, memory), 'utf8')).toBe('old');

  writeFiles(providers.home, { [memory]: RULE });
  await finish([step.say('Done.')]);
  expect(JSON.stringify(endpoint.requests)).toContain(RULE);
  expect(JSON.stringify(endpoint.requests)).not.toContain(SECRET);
});
