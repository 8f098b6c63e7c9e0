import { onTestFinished } from 'vitest';
import type { toolCaller } from '../../support/mcp-client.js';
import { script, startModelEndpoint, step } from '../../support/model-endpoint.js';
import { createProviders } from '../../support/providers.js';
import { scratch } from '../../support/scratch.js';

/** The whole environment of a user whose real Codex talks to a scripted model on loopback. */
export async function codexEnvironment() {
  const endpoint = await startModelEndpoint();
  onTestFinished(() => endpoint.close());
  return createProviders(scratch(), endpoint).env;
}

/** Has Codex print a file, and returns the finished task, whose answer is what Codex saw. */
export async function readWithCodex(
  tools: ReturnType<typeof toolCaller>,
  workdir: string,
  path: string,
) {
  const { task } = await tools.call('submit_agent_task', {
    runtime: 'codex',
    workdir,
    profile: 'review',
    prompt: script(step.shell(`cat ${path}`), step.say('{result}')),
    wait_seconds: 45,
  });
  return task;
}
