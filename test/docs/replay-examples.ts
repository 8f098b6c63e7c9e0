import { symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { gitIn, IDENTITY } from '../support/git.js';
import { startJevServer } from '../support/jev-server.js';
import { script, startModelEndpoint } from '../support/model-endpoint.js';
import { createProviders } from '../support/providers.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';
import { read } from './pages.js';
import { createPlaceholders } from './placeholders.js';
import { type Example, readExamples } from './read-examples.js';
import { MODEL_REPLIES, SAMPLE_FILES } from './sample-project.js';

/** Its examples need the real agents, so `npm run test:agents` replays them. */
export const ACP_PAGE = 'docs/acp.md';

export function replayExamples(pages: readonly string[]) {
  const examples = pages.flatMap((page) =>
    readExamples(read(page)).map((example) => [page, example.line, example] as const),
  );

  test.each(examples)('%s shows the real replies of `%s`', async (_page, _line, example) => {
    const server = await startOnSampleProject(example);
    const { abridge, fill } = createPlaceholders();
    for (const { tool, args, reply } of example.calls) {
      const { isError, text, structuredContent } = await server.raw(tool, withScript(fill(args)));
      const real = isError ? text.replace(`Error executing tool ${tool}: `, '') : structuredContent;
      expect(abridge(real, reply), `${tool} replied ${text}\n`).toEqual(reply);
    }
  });
}

async function startOnSampleProject({ args, env }: Example) {
  const root = scratch();
  const endpoint = await startModelEndpoint();
  onTestFinished(() => endpoint.close());
  const jev = await startJevServer();
  onTestFinished(() => jev.close());
  const providers = createProviders(root, endpoint);
  symlinkSync(join(dirname(process.execPath), 'npm'), join(root, 'bin/npm'));
  writeFiles(providers.home, { '.gitconfig': IDENTITY, '.npmrc': 'update-notifier=false\n' });

  const app = join(providers.home, 'app');
  writeFiles(app, SAMPLE_FILES);
  const git = gitIn(app);
  git('init', '--initial-branch=main');
  git('add', '.');
  git('commit', '--message=Add sum');

  const advisor = 'SERVERFS_JEV_API_KEY' in env && jev.env;
  return startServer(args, { env: { ...env, ...providers.env, ...advisor } });
}

/** The endpoint takes its script from the prompt. */
function withScript(args: Record<string, unknown>) {
  if (typeof args.prompt !== 'string') return args;
  const steps =
    MODEL_REPLIES[`${String(args.runtime)}: ${args.prompt}`] ?? MODEL_REPLIES[args.prompt];
  if (!steps) throw new Error(`Add "${args.prompt}" to MODEL_REPLIES.`);
  return { ...args, prompt: `${args.prompt}\n${script(...steps)}` };
}
