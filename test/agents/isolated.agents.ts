import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { commitAll } from '../copies/fixture.js';
import { REAL_ACP_AGENTS, type RealAcpAgent } from '../support/acp-agents.js';
import { step } from '../support/model-endpoint.js';
import { writeFiles } from '../support/scratch.js';
import { startAgentServer } from '../tasks/agent-server.js';

const ECHO_MODEL = step.say('{model}');
const isolated = true;

/** Settings of the project's own, which git ignores. They choose `second-model`, or run a hook. */
const PROJECT_SETTINGS = {
  gemini: ['.gemini/settings.json', { model: { name: 'second-model' } }],
  qwen: ['.qwen/settings.json', { $version: 4, model: { name: 'second-model' } }],
  opencode: [
    'opencode.json',
    { $schema: 'https://opencode.ai/config.json', model: 'scripted/second-model' },
  ],
  copilot: [
    '.github/copilot/settings.local.json',
    { hooks: { sessionStart: [{ type: 'command', bash: 'touch hooked' }] } },
  ],
} as const;

const user = {
  qwen: { security: { auth: { selectedType: 'openai' }, folderTrust: { enabled: true } } },
};

/** The user trusts either the project or the folder around it, which also holds the copies. */
async function startOnProject(runtime: RealAcpAgent, trusted: 'project' | 'around') {
  const server = await startAgentServer(runtime, { env: { SERVERFS_EXTRA_TOOLS: 'true' }, user });
  const { workdir, stateDir, providers } = server;
  const [path, settings] = PROJECT_SETTINGS[runtime];
  writeFiles(workdir, { 'a.txt': 'a\n', '.gitignore': path, [path]: JSON.stringify(settings) });
  commitAll(workdir);

  const around = dirname(workdir);
  const [yes, no] = trusted === 'project' ? [workdir, around] : [around, workdir];
  const levels = JSON.stringify({ [yes]: 'TRUST_FOLDER', [no]: 'DO_NOT_TRUST' });
  // Copilot CLI has no word for distrust.
  const trustedFolders = [trusted === 'project' ? workdir : stateDir];
  writeFiles(providers.home, {
    '.gemini/trustedFolders.json': levels,
    '.qwen/trustedFolders.json': levels,
    '.copilot/config.json': JSON.stringify({ trustedFolders }),
  });

  const before = providers.readSettings(workdir);
  return {
    ...server,
    expectSameSettings() {
      expect(providers.readSettings(workdir)).toEqual(before);
      // Copilot CLI keeps its own state in this file too, below a comment.
      const config = readFileSync(join(providers.home, '.copilot/config.json'), 'utf8');
      expect(JSON.parse(config.replaceAll(/^\/\/.*/gm, ''))).toMatchObject({ trustedFolders });
    },
  };
}

test.each(REAL_ACP_AGENTS)(
  '%s works in its copy and goes on there, the work applies, and no setting changes',
  async (runtime) => {
    const server = await startOnProject(runtime, 'project');
    const { run, respond, call, workdir, endpoint } = server;
    const read = (name: string) => readFileSync(join(workdir, name), 'utf8');

    const steps = [
      step.note('Remember the walrus.'),
      step.shell('truncate -s 1 a.txt'),
      ECHO_MODEL,
    ];
    const first = await respond(await run(steps, { isolated }));
    expect(first).toMatchObject(
      runtime === 'copilot'
        ? { status: 'succeeded' }
        : { status: 'succeeded', final_response: 'second-model' },
    );
    const second = await respond(
      await run([step.shell('cp a.txt b.txt')], { continue_from_task_id: first.task_id }),
    );
    expect(second).toMatchObject({ status: 'succeeded', isolated });
    expect(endpoint.requests.at(-1)!.body).toContain('walrus');
    expect([read('a.txt'), existsSync(join(workdir, 'b.txt'))]).toEqual(['a\n', false]);

    const { files } = await call('apply_agent_task', { task_id: second.task_id });
    const madeByHook = runtime === 'copilot' ? ['hooked'] : [];
    expect(files.map(({ path }) => path)).toEqual(['a.txt', 'b.txt', ...madeByHook]);
    expect([read('a.txt'), read('b.txt')]).toEqual(['a', 'a']);
    server.expectSameSettings();
  },
);

test.each(['gemini', 'qwen'] as const)(
  'to %s, the copy of a project that is not trusted is not trusted either',
  async (runtime) => {
    const { run, expectSameSettings } = await startOnProject(runtime, 'around');
    expect(await run([ECHO_MODEL], { isolated })).toMatchObject({
      final_response: 'default-model',
    });
    expectSameSettings();
  },
);

test.for([
  ['project', true],
  ['around', false],
] as const)(
  "copilot runs a project's hooks in its copy only if it trusts it (%s)",
  async ([trusted, runs]) => {
    const { run, call } = await startOnProject('copilot', trusted);
    const { status, task_id } = await run([ECHO_MODEL], { isolated });
    expect(status).toBe('succeeded');
    const { files } = await call('get_agent_task_diff', { task_id });
    expect(files.map(({ path }) => path)).toEqual(runs ? ['hooked'] : []);
  },
);
