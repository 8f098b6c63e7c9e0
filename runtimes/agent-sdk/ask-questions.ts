import { z } from 'zod';
import type { Answer, Question } from '../../contract/requests.js';
import { chosenValues } from '../chosen-values.js';
import type { Permission } from './binding.js';

const option = z.union([
  z.object({
    label: z.string(),
    description: z.string().optional(),
    preview: z.string().optional(),
  }),
  z.string().transform((label) => ({ label })),
]);

const question = z.object({
  question: z.string(),
  options: z.array(option).default([]),
  multiSelect: z.boolean().default(false),
});

// Qoder's types describe a single question, where its CLI and Claude's send a list.
const toolInput = z.union([
  z.object({ questions: z.array(question).min(1) }).transform(({ questions }) => questions),
  question.transform((only) => [only]),
]);

/** The question tool is answered by allowing it, with the answers added to its input. */
export async function askQuestions(
  input: Record<string, unknown>,
  ask: (questions: readonly Question[]) => Promise<readonly Answer[] | undefined>,
): Promise<Permission> {
  const asked = toolInput.safeParse(input).data;
  if (!asked) return { behavior: 'deny', message: 'The questions could not be read.' };
  // Answers are matched by the text of their question, and options by their label.
  const texts = asked.map((each) => each.question);
  const labels = asked.map(({ options }) => options.map(({ label }) => label));
  if ([texts, ...labels].some((values) => new Set(values).size < values.length)) {
    return { behavior: 'deny', message: 'Word each question, and each option, differently.' };
  }

  const questions = asked.map(
    ({ question: prompt, options, multiSelect }, index): Question => ({
      question_id: `q${index}`,
      prompt,
      options: options.map((each) => ({ option_id: each.label, ...each })),
      multi_select: multiSelect,
      allow_free_text: true,
    }),
  );
  const answers = await ask(questions);
  if (!answers) return { behavior: 'deny', message: 'The user did not answer.' };

  const replies = questions.map(
    (each) => [each.prompt, chosenValues(each, answers).join(', ')] as const,
  );
  return { behavior: 'allow', updatedInput: { ...input, answers: Object.fromEntries(replies) } };
}
