import type { Answer, Question } from '../contract/requests.js';

/** A question's answer as the agent should read it: the chosen labels, then any free text. */
export function chosenValues(question: Question, answers: readonly Answer[]): string[] {
  const answer = answers.find(({ question_id }) => question_id === question.question_id);
  const labels = question.options
    .filter(({ option_id }) => answer?.selected_option_ids.includes(option_id))
    .map(({ label }) => label);
  return answer?.text ? [...labels, answer.text] : labels;
}
