import { z } from 'zod';
import type { Bridge } from '../../contract/bridge.js';
import { SAFE_WAIT_SECONDS } from '../../contract/limits.js';
import type { MethodInput } from '../../contract/methods.js';
import type { RuntimeName } from '../../contract/runtimes.js';
import { isTerminal, type TaskView } from '../../contract/tasks.js';
import { type LiveCheck, notDone, passedIf } from '../../runtimes/live-check.js';
import type { Verdict } from '../../runtimes/live-facts.js';
import { check, type Finding } from './finding.js';
import { SCRATCH_ALIAS } from './scratch.js';

const WORD = 'heliotrope';
const FIRST_PROMPT = `Use no tools. Remember the word "${WORD}", and reply with only that word.`;
const SECOND_PROMPT = 'Use no tools. Reply with only the word that I asked you to remember.';
const DEFAULT_PROMPT = 'Use no tools. Reply with only the word "ready".';
const ANSWER_CHARACTERS = 200;

const manifestFacts = z.object({
  model: z.object({ requested: z.string().nullable() }),
  advisor: z.object({ preflight_status: z.string() }),
});

type Submission = Pick<MethodInput<'task.submit'>, 'prompt' | 'model' | 'continue_from_task_id'>;

/** Three disposable tasks: on `model`, continued on `model`, and with no model. */
export async function* checkTasks(
  bridge: Bridge,
  { mayRefuseDefaultModel }: LiveCheck,
  { runtime, model }: { runtime: RuntimeName; model: string },
): AsyncGenerator<Finding> {
  const run = (submission: Submission): Promise<TaskView> => runTask(bridge, runtime, submission);
  let first: TaskView | undefined;

  yield check('A task runs on the given model, and records it', async () => {
    first = await run({ prompt: FIRST_PROMPT, model });
    return judge(first, model);
  });

  yield check('A continuation runs on the given model, and remembers', async () => {
    if (first?.status !== 'succeeded') return notDone('The first task did not succeed.');
    const continued = { prompt: SECOND_PROMPT, model, continue_from_task_id: first.task_id };
    const task = await run(continued);
    const verdict = judge(task, model);
    const remembers = task.final_response?.toLowerCase().includes(WORD);
    if (verdict.status === 'failed' || remembers) return verdict;
    return notDone(...verdict.evidence, `Only the answer "${WORD}" would show that it remembers.`);
  });

  let unnamed: TaskView | undefined;
  yield check("A task without a model is left to the provider's default", async () => {
    unnamed = await run({ prompt: DEFAULT_PROMPT });
    return judge(unnamed, null, mayRefuseDefaultModel && first?.status === 'succeeded');
  });

  if (mayRefuseDefaultModel) {
    yield check('An account error on the default model causes no fallback', () =>
      unnamed && isRefused(unnamed) && first?.status === 'succeeded'
        ? { status: 'passed', evidence: [`The task failed, though ${model} was usable.`] }
        : notDone('This needs an account that may use other models, but not its default one.'),
    );
  }

  yield check("Jev answers the first task's Preflight", () => {
    if (!first) return notDone('The task was not accepted.');
    const status = manifestFacts.parse(first.manifest).advisor.preflight_status;
    if (status === 'disabled') return notDone('SERVERFS_JEV_API_KEY is not set.');
    return passedIf(status === 'completed', `preflight_status ${status}`);
  });
}

async function runTask(
  bridge: Bridge,
  runtime: RuntimeName,
  submission: Submission,
): Promise<TaskView> {
  const { task_id } = await bridge.call('task.submit', {
    runtime,
    workdir: SCRATCH_ALIAS,
    path: '',
    profile: 'workspace-write',
    ...submission,
  });
  for (;;) {
    const task = await bridge.call('task.get', { task_id, wait_seconds: SAFE_WAIT_SECONDS });
    if (isTerminal(task.status)) return task;
    if (task.pending_request) {
      await bridge.call('task.cancel', { task_id });
      throw new Error(
        `The agent raised a request (${task.pending_request.kind}), so it was cancelled.`,
      );
    }
  }
}

function judge(task: TaskView, model: string | null, mayBeRefused = false): Verdict {
  const inManifest = manifestFacts.parse(task.manifest).model.requested;
  const endedWell = task.status === 'succeeded' || (mayBeRefused && isRefused(task));
  return passedIf(
    endedWell && task.requested_model === model && inManifest === model,
    `task ${task.task_id} ${task.status}`,
    `requested_model ${JSON.stringify(task.requested_model)}`,
    `manifest ${task.manifest_sha256}: model.requested ${JSON.stringify(inManifest)}`,
    task.error_code
      ? `${task.error_code}: ${task.error_message}`
      : `answer ${JSON.stringify(task.final_response?.slice(0, ANSWER_CHARACTERS) ?? null)}`,
  );
}

const isRefused = (task: TaskView): boolean => task.error_code === 'AGENT_PROVIDER_ERROR';
