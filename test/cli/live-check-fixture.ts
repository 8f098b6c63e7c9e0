import { readdirSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import type { Finding } from '../../cli/live-check/finding.js';
import { startJevServer } from '../support/jev-server.js';
import { script, startModelEndpoint, step } from '../support/model-endpoint.js';
import { createProviders } from '../support/providers.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { runServerFs } from '../support/start-server.js';

export const FIRST = 'A task runs on the given model, and records it';
export const CONTINUATION = 'A continuation runs on the given model, and remembers';
export const DEFAULT = "A task without a model is left to the provider's default";
export const NO_FALLBACK = 'An account error on the default model causes no fallback';
export const JEV = "Jev answers the first task's Preflight";
export const SETTINGS = 'The user, project and local settings are unchanged';
export const SESSIONS = "This run's sessions are removed";

export async function setUp(user?: Parameters<typeof createProviders>[2]) {
  const [endpoint, jev] = await Promise.all([startModelEndpoint(), startJevServer()]);
  onTestFinished(() => endpoint.close());
  onTestFinished(jev.close);
  const providers = createProviders(scratch(), endpoint, user);
  // The check's prompts are fixed, so the script reaches the model as the user's instructions.
  const remembering = script(step.say('Heliotrope.'));
  writeFiles(providers.home, { '.codex/AGENTS.md': remembering, '.claude/CLAUDE.md': remembering });

  async function run(runtime: string, model: string, env?: object) {
    const { code, stdout } = await runServerFs([...liveArgs(runtime, model), '--json'], {
      env: { ...providers.env, ...env },
    });
    const report: { ok: boolean; checks: Finding[] } = JSON.parse(stdout);
    const named = (status: string) =>
      report.checks.filter((finding) => finding.status === status).map(({ check }) => check);
    return {
      outcome: { code, ok: report.ok, failed: named('failed'), notDone: named('not_done') },
      passed: named('passed'),
      evidence: (title: string) =>
        report.checks.find(({ check }) => check === title)!.evidence.join('\n'),
    };
  }
  const modelsAsked = () => endpoint.requests.map(({ model }) => model);
  const leftovers = () =>
    readdirSync(providers.env.TMPDIR).filter((name) => name.startsWith('serverfs-live-'));
  return { endpoint, jev, providers, run, modelsAsked, leftovers };
}

export const liveArgs = (runtime: string, model: string) => [
  'doctor',
  '--live',
  '--runtime',
  runtime,
  '--model',
  model,
];
