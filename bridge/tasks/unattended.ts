// What an agent is told when nobody is there to ask.
import type { Answer, Approval, ApprovalResolution, Question } from '../../contract/requests.js';

const USE_JUDGEMENT =
  'Nobody is there to answer. Use your own judgement, and say in your answer what you chose.';

/** An agent may also ask by ending its turn, or with a form that takes no text. */
export const withNobodyThere = (prompt: string): string =>
  `${prompt}\n\nIf you have a question: ${USE_JUDGEMENT}`;

/** The sandbox holds all that the agent starts, its MCP servers included. */
export const decideUnattended = (approval: Approval): ApprovalResolution => ({
  decision: approval.available_decisions.find((offered) => offered.startsWith('approve')) ?? 'deny',
  granted_permission_ids: approval.requested_permissions?.map((each) => each.permission_id) ?? [],
});

/** No option is ever picked for the user, so a form that takes no text is declined. */
export function answerUnattended(questions: readonly Question[]): Answer[] | undefined {
  if (!questions.every(({ allow_free_text }) => allow_free_text)) return undefined;
  return questions.map(({ question_id }) => ({
    question_id,
    selected_option_ids: [],
    text: USE_JUDGEMENT,
  }));
}
