// What an agent is told when nobody is there to ask.
import type { Answer, Approval, ApprovalResolution, Question } from '../../contract/requests.js';
import type { InSandbox } from '../../runtimes/runtime.js';

const USE_JUDGEMENT =
  'Nobody is there to answer. Use your own judgement, and say in your answer what you chose.';
const DO_WITHOUT =
  'Nobody is there to approve this. Do without it, and say in your answer what is left to do.';

/** An agent may also ask by ending its turn, or with a form that takes no text. */
export const withNobodyThere = (prompt: string): string =>
  `${prompt}\n\nIf you have a question: ${USE_JUDGEMENT}`;

export function decideUnattended(approval: Approval, isInside: boolean): ApprovalResolution {
  const { available_decisions, requested_permissions = [] } = approval;
  const decision = available_decisions.find((offered) => offered.startsWith('approve'));
  if (!decision || !isInside)
    return { decision: 'deny', granted_permission_ids: [], reason: DO_WITHOUT };
  return {
    decision,
    granted_permission_ids: requested_permissions.map((each) => each.permission_id),
  };
}

/** The sandbox holds all that the agent starts. A remote MCP server acts elsewhere, as the owner. */
export function staysInside(
  { category, mcp_server: called }: Approval,
  servers: InSandbox['mcpServers'],
  hidesMcpCalls = false,
): boolean {
  // Claude Code writes `_` for each character of a name that a tool's name cannot have.
  const named = servers.filter(({ name }) =>
    [name, name.replace(/[^\w-]/g, '_')].includes(called ?? ''),
  );
  if (category === 'mcp_tool') return named.length > 0 && named.every(({ isLocal }) => isLocal);
  return category !== 'other' || !hidesMcpCalls || servers.every(({ isLocal }) => isLocal);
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
