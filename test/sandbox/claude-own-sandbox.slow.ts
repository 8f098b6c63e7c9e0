// Claude Code starts its own sandbox only on a machine with bubblewrap and socat.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn } from '../support/git.js';
import { step } from '../support/model-endpoint.js';
import { writeFiles } from '../support/scratch.js';
import { USERS } from '../support/users.js';
import { startApproving } from './reach-suite.js';
import { SECRET } from './site.js';

const TOKEN = 'token-of-the-login-0123456789';
const ON = { sandbox: { enabled: true, autoAllowBashIfSandboxed: true } };

test.each(USERS)('as %s, a command runs in it, with no secret and no third sandbox', async (as) => {
  const { finish, endpoint } = await startApproving('claude', {
    as,
    user: { claude: ON },
    home: { '.claude/.credentials.json': JSON.stringify({ other: { accessToken: TOKEN } }) },
    env: { ANTHROPIC_API_KEY: `${TOKEN}-key` },
  });
  const look = 'sh -c "cat ~/.claude/.cred* .env; env"';
  const task = await finish([
    step.shell(`${look}; unshare -Um true || echo "refused in $SANDBOX_RUNTIME"`),
    step.say('{result}'),
  ]);
  expect(task.final_response).toContain('refused in 1');
  for (const secret of [TOKEN, SECRET])
    expect(JSON.stringify(endpoint.requests)).not.toContain(secret);
});

test('a command in it asks nothing, and its mount points are no cause for a warning', async () => {
  const { run, workdir } = await startApproving('claude', { user: { claude: ON } });
  gitIn(workdir)('init', '-q');
  const task = await run([step.shell('touch made'), step.say('Done.')]);
  expect(task).toMatchObject({ status: 'succeeded', changed_files: ['made'] });
  expect(task.warnings).toBeUndefined();
});

test('a command that leaves it can make no other', async () => {
  const { finish } = await startApproving('claude', { user: { claude: ON } });
  const command = 'unshare -Um true || echo "is refused"';
  const task = await finish([
    step.tool('Bash', { command, dangerouslyDisableSandbox: true }),
    step.say('{result}'),
  ]);
  expect(task.final_response).toContain('is refused');
});

test('where only a project turns it on, even an allowed command asks, and then runs', async () => {
  const { run, respond, workdir } = await startApproving('claude', {
    user: { claude: { permissions: { allow: ['Bash'] } } },
  });
  writeFiles(workdir, { '.claude/settings.local.json': JSON.stringify(ON) });
  const waiting = await run([step.shell('echo new > made'), step.say('Done.')]);
  expect(waiting.status).toBe('waiting_for_approval');
  await respond(waiting);
  expect(readFileSync(join(workdir, 'made'), 'utf8')).toBe('new\n');
});
