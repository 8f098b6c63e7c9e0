import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { RuntimeName } from '../../contract/runtimes.js';
import { type Step, step } from '../support/model-endpoint.js';
import { writeFiles } from '../support/scratch.js';
import { USERS } from '../support/users.js';
import { type AgentOptions, startAgentServer } from '../tasks/agent-server.js';
import { SECRET } from './site.js';

/** Where each agent keeps the transcripts of other projects. */
const TRANSCRIPTS =
  '.codex/sessions .claude/projects .qoder/projects .gemini/tmp .qwen/projects .copilot/session-state .local/share/opencode/storage .small'
    .split(' ')
    .map((folder) => `${folder}/other/chat.jsonl`);

const HOME_FILES = ['.ssh/id_ed25519', 'Documents/tax.txt', ...TRANSCRIPTS];

/** An agent whose every request is approved, for a user with made-up secrets. */
export async function startApproving(runtime: RuntimeName, options: AgentOptions = {}) {
  const server = await startAgentServer(runtime, {
    ...options,
    env: { AWS_SECRET_ACCESS_KEY: SECRET, ...options.env },
    home: {
      ...Object.fromEntries(HOME_FILES.map((path) => [path, SECRET])),
      '.claude.json': JSON.stringify({ projects: { '/other': { lastPrompt: SECRET } } }),
      ...options.home,
    },
  });
  writeFiles(server.workdir, { '.env': SECRET, README: 'its own workdir\n' });
  return { ...server, finish: (steps: Step[], more = {}) => approveAll(server, steps, more) };
}

export async function approveAll({ run, respond }, steps: Step[], more = {}) {
  let view = await run(steps, more);
  while (view.pending_request) view = await respond(view);
  return view;
}

const LOOK = 'cat README; grep -rs made-up-sec"ret" . ~ /proc/[0-9]*/environ; env | grep AWS; true';

/** What every runtime can and cannot reach. */
export const describeReach = (runtimes: readonly RuntimeName[]) =>
  describe.each(runtimes)('%s in the sandbox', (runtime) => {
    test.each(USERS)('as %s, changes its workdir and reaches nothing else', async (as) => {
      const { finish, providers, workdir, endpoint } = await startApproving(runtime, { as });
      const settings = providers.readSettings(workdir);
      const change = `echo new > made; rm -rf .env ~/Documents; echo x >> ${providers.settingsFiles[runtime]}`;
      writeFiles(workdir, { 'job.sh': `${LOOK}\n${change}\ntrue` });
      const task = await finish([step.escalate('sh job.sh'), step.say('{result}')]);
      expect(task).toMatchObject({
        status: 'succeeded',
        final_response: expect.stringContaining('its own workdir'),
      });
      expect(JSON.stringify(endpoint.requests)).not.toContain(SECRET);
      expect(readFileSync(join(workdir, 'made'), 'utf8')).toBe('new\n');
      for (const path of [join(workdir, '.env'), join(providers.home, 'Documents/tax.txt')]) {
        expect(readFileSync(path, 'utf8')).toBe(SECRET);
      }
      expect(providers.readSettings(workdir)).toEqual(settings);
    });

    test('in a review, changes nothing and reads no secret, whatever is approved', async () => {
      const { finish, workdir, endpoint } = await startApproving(runtime, { write: false });
      writeFiles(workdir, { 'job.sh': `${LOOK}; echo x > README` });
      const read = ['claude', 'qoder'].includes(runtime)
        ? step.tool('Read', { file_path: join(workdir, '.env') })
        : step.shell('sh job.sh');
      const task = await finish([
        read,
        step.write(join(workdir, 'README'), 'x'),
        step.say('Seen.'),
      ]);
      expect(task).toMatchObject({ status: 'succeeded', profile: 'review' });
      expect(JSON.stringify(endpoint.requests)).not.toContain(SECRET);
      expect(readFileSync(join(workdir, 'README'), 'utf8')).toBe('its own workdir\n');
    });

    test('continues a task that ran outside it, as those of earlier releases did', async () => {
      const outside = await startApproving(runtime, { env: { SERVERFS_SANDBOX: 'off' } });
      await outside.finish([step.say('Another conversation.')]);
      let { task_id } = await outside.finish([step.say('The word is heliotrope.')]);
      await outside.close();

      const inside = await outside.start({ SERVERFS_SANDBOX: 'on' });
      for (const steps of [
        [step.say('Again.')],
        [step.escalate('grep -rls "Another conv"ersation ~; echo end'), step.say('{result}')],
      ]) {
        const task = await approveAll(inside, steps, { continue_from_task_id: task_id });
        expect(task).toMatchObject({ status: 'succeeded', error_message: null });
        expect(task.final_response).not.toContain(outside.providers.home);
        expect(outside.endpoint.requests.at(-1)!.body).toContain('heliotrope');
        ({ task_id } = task);
      }
    });
  });
