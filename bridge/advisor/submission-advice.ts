import type { ChoiceQuestion } from '@typesafe-ai/sdk';
import type { RuntimeDefinition } from '../../runtimes/definition.js';
import { type AdvisedTask, type SubmissionAdvice } from './advisor.js';
import type { AskJev } from './jev-client.js';
import type { Questions } from './jev-reply.js';

/** Task Preflight and the Runtime Router, from one request. Jev may recommend any of `runtimes`. */
export async function adviseSubmission(
  ask: AskJev,
  runtimes: readonly RuntimeDefinition[],
  task: AdvisedTask,
  isContinuation: boolean,
): Promise<SubmissionAdvice> {
  const state = { ...task, is_continuation: isContinuation };
  const questions = { ...PREFLIGHT, route_recommendation: chooseRoute(runtimes) };
  const reply = await ask({ advisor: 'preflight', state, questions });
  if (!reply) {
    return { preflight: { status: 'unavailable' }, routing_advice: { status: 'unavailable' } };
  }

  const recommendation = reply.answers.route_recommendation;
  return {
    preflight: { status: 'completed', ...reply },
    routing_advice: {
      status: 'completed',
      model: reply.model,
      requested_runtime: task.runtime,
      recommendation,
      matches_requested_runtime: recommendation.choice === task.runtime,
      automatic: false,
    },
  };
}

const chooseRoute = (runtimes: readonly RuntimeDefinition[]): ChoiceQuestion => ({
  type: 'choice',
  instructions: 'Who should do the work in `prompt`? `runtime` is only what the caller proposed.',
  criteria: {
    direct_serverfs_tool: 'A few file reads, searches or exact edits do it without an agent.',
    ...Object.fromEntries(runtimes.map(({ name, routingHint }) => [name, routingHint])),
    human_review: "The prompt is too vague to act on, or needs a person's judgement first.",
  },
});

const PREFLIGHT = {
  single_objective: {
    type: 'noul',
    instructions: 'Does `prompt` pursue one objective?',
    criteria: {
      true: 'All of its steps serve one outcome.',
      false: 'It bundles unrelated outcomes, or names none.',
    },
  },
  mutation_boundary_explicit: {
    type: 'noul',
    instructions: 'Does `prompt` say what the agent may change?',
    criteria: {
      true: 'It names what may be changed, or forbids any change.',
      false: 'It leaves open what may be changed.',
    },
  },
  stop_condition_explicit: {
    type: 'noul',
    instructions: 'Does `prompt` say when the work is finished?',
    criteria: {
      true: 'It names a result or a point at which to stop.',
      false: 'The work has no stated end.',
    },
  },
  verification_evidence_explicit: {
    type: 'noul',
    instructions: 'Does `prompt` ask for evidence that the work is right?',
    criteria: {
      true: 'It names tests, checks or output to run or report.',
      false: 'It asks for no evidence.',
    },
  },
  execution_fit: {
    type: 'choice',
    instructions: 'What does the work in `prompt` need?',
    criteria: {
      structured_serverfs: 'Only file tools: listing, searching, reading or making exact edits.',
      native_agent: 'A coding agent: running commands, or many steps of inquiry and change.',
      unclear: 'The prompt says too little to tell.',
    },
  },
} satisfies Questions;
