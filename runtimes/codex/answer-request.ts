import type { Approval, ApprovalResolution } from '../../contract/requests.js';
import type { SessionHost, SessionTask } from '../runtime.js';
import { approveCommand, approveMcpTool, approvePatch, approvePermissions } from './approvals.js';
import { askQuestions } from './ask-questions.js';
import type { Turn } from './turn.js';

interface RequestContext {
  readonly task: SessionTask;
  readonly host: SessionHost;
  readonly turn: Turn;
  readonly withdrawn: AbortSignal;
}

const DENIED: ApprovalResolution = { decision: 'deny', granted_permission_ids: [] };

/** Puts a request from Codex to the user, and gives the reply in Codex's terms. */
export function answerRequest(
  method: string,
  params: unknown,
  { task, host, turn, withdrawn }: RequestContext,
): Promise<object> {
  // Whatever needs approval would take a review out of its sandbox, so nobody is asked.
  const approve = async (approval: Approval): Promise<ApprovalResolution> =>
    task.profile === 'review' ? DENIED : ((await host.approve(approval, withdrawn)) ?? DENIED);

  switch (method) {
    case 'item/commandExecution/requestApproval':
      return approveCommand(params, approve);
    case 'item/fileChange/requestApproval':
      return approvePatch(params, approve, turn.pendingChanges);
    case 'item/permissions/requestApproval':
      return approvePermissions(params, approve);
    case 'mcpServer/elicitation/request':
      return approveMcpTool(params, approve);
    case 'item/tool/requestUserInput':
      return askQuestions(params, (questions) => host.ask(questions, withdrawn));
    default:
      throw new Error(`ServerFS does not answer ${method}.`);
  }
}
