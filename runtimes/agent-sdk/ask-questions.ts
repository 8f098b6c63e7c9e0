import { type Ask, chosenValues, toolQuestions } from '../requests.js';
import type { Permission } from './binding.js';

/** The question tool is answered by allowing it, with the answers added to its input. */
export async function askQuestions(input: Record<string, unknown>, ask: Ask): Promise<Permission> {
  // Qoder's types describe a single question, where its CLI and Claude's send a list.
  const questions = toolQuestions.safeParse(input.questions ?? [input]).data;
  if (!questions) return { behavior: 'deny', message: 'The questions could not be read.' };
  // Answers are matched by the text of their question, and options by their label.
  const texts = questions.map(({ prompt }) => prompt);
  const labels = questions.map(({ options }) => options.map(({ label }) => label));
  if ([texts, ...labels].some((values) => new Set(values).size < values.length)) {
    return { behavior: 'deny', message: 'Word each question, and each option, differently.' };
  }

  const answers = await ask(questions);
  if (!answers) return { behavior: 'deny', message: 'The user did not answer.' };

  const replies = questions.map(
    (each) => [each.prompt, chosenValues(each, answers).join(', ')] as const,
  );
  return { behavior: 'allow', updatedInput: { ...input, answers: Object.fromEntries(replies) } };
}
