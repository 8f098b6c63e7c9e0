// What the runtimes share in putting an agent's requests to the user.
import { z } from 'zod';
import type { Answer, Decision, Question } from '../contract/requests.js';

/** Resolves with `undefined` if no answer will come. */
export type Ask = (questions: readonly Question[]) => Promise<readonly Answer[] | undefined>;

/** Refusing is always possible. Approving for the session needs the provider's help. */
export const offerDecisions = (forSession: boolean): Decision[] =>
  forSession
    ? ['approve_once', 'approve_session', 'deny', 'cancel_task']
    : ['approve_once', 'deny', 'cancel_task'];

/** What the agent's model reads when the user refuses one of its actions. */
export const describeDenial = (reason: string | undefined): string =>
  reason ? `The user did not approve this, and said: ${reason}` : 'The user did not approve this.';

/** A question's answer as the agent should read it: the chosen labels, then any free text. */
export function chosenValues(question: Question, answers: readonly Answer[]): string[] {
  const answer = answers.find(({ question_id }) => question_id === question.question_id);
  const labels = question.options
    .filter(({ option_id }) => answer?.selected_option_ids.includes(option_id))
    .map(({ label }) => label);
  return answer?.text ? [...labels, answer.text] : labels;
}

const text = z.string().optional().catch(undefined);
const option = z.union([
  z.object({ label: z.string(), description: text, preview: text }),
  z.string().transform((label) => ({ label })),
]);
const toolQuestion = z.object({
  question: z.string(),
  options: z.array(option).default([]),
  multiSelect: z.boolean().default(false),
});

/** The questions of the tool that Claude Code, Qoder and Qwen Code all have. */
export const toolQuestions = z
  .array(toolQuestion)
  .min(1)
  .transform((asked) =>
    asked.map(
      ({ question, options, multiSelect }, index): Question => ({
        question_id: `q${index}`,
        prompt: question,
        options: options.map((each) => ({ option_id: each.label, ...each })),
        multi_select: multiSelect,
        allow_free_text: true,
      }),
    ),
  );
