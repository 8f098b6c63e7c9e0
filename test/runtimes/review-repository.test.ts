import { execFileSync } from 'node:child_process';
import { readdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script, step } from '../support/model-endpoint.js';
import { review, setUp } from './harness.js';

// The providers run git themselves, to tell the model about the repository.
test.each(['codex', 'claude'] as const)(
  "a review by %s runs no program that git's config names, and leaves .git alone",
  async (name) => {
    const agent = await setUp(name, () => ({
      project: { a: '1', '.gitattributes': 'a filter=mark' },
    }));
    const { cwd } = agent;
    const git = (...args: string[]) =>
      execFileSync('git', args, { cwd, env: agent.providers.agentEnv });
    git('add', '.');
    git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Start');
    git('config', 'core.fsmonitor', 'touch monitored; false');
    git('config', 'filter.mark.clean', 'touch filtered; cat');
    utimesSync(join(cwd, 'a'), 1, 1);
    const tree = () =>
      readdirSync(cwd, { recursive: true, encoding: 'utf8' }).map(
        (path) => `${path} ${statSync(join(cwd, path)).mtimeMs}`,
      );

    const before = tree();
    const { result } = await agent.run(script(step.shell('git status; git log')), review);
    expect(result).toContain(name === 'codex' ? 'test@example.com' : 'No such tool');
    expect(tree()).toEqual(before);

    git('status');
    expect(agent.files()).toEqual(expect.arrayContaining(['filtered', 'monitored']));
  },
);
