import type { Answer, Question } from '../../contract/requests.js';
import type { Mask } from './mask.js';
import { mapStrings, type Payload } from './payload.js';

export const maskQuestions = (questions: readonly Question[], mask: Mask): Payload[] =>
  questions.map((question) => mapStrings(question, (text) => mask.readable(text)));

/** Restores the provider's own ids. An id may be a label with a path in it, which masking changed. */
export function unmaskAnswers(
  answers: readonly Answer[],
  questions: readonly Question[],
  mask: Mask,
): Answer[] {
  const ids = questions.flatMap(({ question_id, options }) => [
    question_id,
    ...options.map(({ option_id }) => option_id),
  ]);
  const originals = new Map(ids.map((id) => [mask.readable(id), id]));
  const unmask = (id: string): string => originals.get(id) ?? id;
  return answers.map((answer) => ({
    ...answer,
    question_id: unmask(answer.question_id),
    selected_option_ids: answer.selected_option_ids.map(unmask),
  }));
}
