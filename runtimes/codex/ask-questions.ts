import { z } from 'zod';
import type { Question } from '../../contract/requests.js';
import { type Ask, chosenValues } from '../requests.js';

const request = z.object({
  questions: z.array(
    z.object({
      id: z.string(),
      question: z.string(),
      isOther: z.boolean().default(false),
      isSecret: z.boolean().default(false),
      options: z.array(z.object({ label: z.string(), description: z.string() })).nullish(),
    }),
  ),
});

export async function askQuestions(params: unknown, ask: Ask): Promise<object> {
  const asked = request.parse(params).questions;
  // Refuse to ask for a secret: its answer would pass through a chat and be stored with the task.
  if (asked.some(({ isSecret }) => isSecret)) throw new Error('ServerFS does not relay secrets.');

  const questions = asked.map(
    ({ id, question, isOther, options }, questionIndex): Question => ({
      question_id: id,
      prompt: question,
      options: (options ?? []).map((option, index) => ({
        option_id: `opt_${questionIndex}_${index}`,
        ...option,
      })),
      multi_select: false,
      allow_free_text: isOther || !options?.length,
    }),
  );
  const answers = await ask(questions);
  if (!answers) throw new Error('The user did not answer.');

  const replies = questions.map(
    (question) => [question.question_id, { answers: chosenValues(question, answers) }] as const,
  );
  return { answers: Object.fromEntries(replies) };
}
