// What an agent is told when nobody is there to ask.
import type { Answer, Approval, ApprovalResolution, Question } from '../../contract/requests.js';

const USE_JUDGEMENT =
  'Nobody is there to answer. Use your own judgement, and say in your answer what you chose.';
const DO_WITHOUT =
  'Nobody is there to approve this. Do without it, and say in your answer what is left to do.';

/** An agent may also ask by ending its turn, or with a form that takes no text. */
export const withNobodyThere = (prompt: string): string =>
  `${prompt}\n\nIf you have a question: ${USE_JUDGEMENT}`;

/** The sandbox holds whatever the agent does itself. An MCP server may act anywhere. */
export function decideUnattended(approval: Approval): ApprovalResolution {
  const { category, available_decisions, requested_permissions = [] } = approval;
  const decision = available_decisions.find((offered) => offered.startsWith('approve'));
  if (!decision || category === 'mcp_tool')
    return { decision: 'deny', granted_permission_ids: [], reason: DO_WITHOUT };
  const granted_permission_ids = requested_permissions.map(({ permission_id }) => permission_id);
  return { decision, granted_permission_ids };
}

/** No option is ever picked for the user, so a form that takes no text is declined. */
export function answerUnattended(questions: readonly Question[]): Answer[] | undefined {
  if (!questions.every(({ allow_free_text }) => allow_free_text)) return undefined;
  return questions.map(({ question_id }) => ({
    question_id,
    selected_option_ids: [],
    text: USE_JUDGEMENT,
  }));
}
