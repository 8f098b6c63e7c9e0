import { z } from 'zod';
import { ServerFsError } from '../../contract/errors.js';
import {
  type Answer,
  type ApprovalResolution,
  approval,
  type Decision,
  type PendingRequest,
  type Question,
  question,
  type Resolution,
} from '../../contract/requests.js';

/** Checks a decision against what the request offered. */
export function resolveApproval(
  request: PendingRequest,
  decision: Decision,
  grantedIds: readonly string[] | undefined,
): ApprovalResolution {
  if (request.kind !== 'approval') {
    throw new ServerFsError(
      'INVALID_APPROVAL_DECISION',
      'this is a question. Use answer_agent_question.',
    );
  }
  const { available_decisions, requested_permissions = [] } = approval.parse(request.payload);
  if (!available_decisions.includes(decision)) {
    throw new ServerFsError(
      'INVALID_APPROVAL_DECISION',
      `${decision} is not offered. Choose from: ${available_decisions.join(', ')}.`,
    );
  }
  const requestedIds = requested_permissions.map(({ permission_id }) => permission_id);
  if (grantedIds?.some((id) => !requestedIds.includes(id))) {
    throw new ServerFsError(
      'PERMISSION_OUTSIDE_POLICY',
      `only what was requested can be granted: ${requestedIds.join(', ') || 'nothing'}.`,
    );
  }
  const isApproved = decision === 'approve_once' || decision === 'approve_session';
  const granted = requestedIds.filter((id) => isApproved && (grantedIds?.includes(id) ?? true));
  return { decision, granted_permission_ids: granted };
}

/** Checks that each question has one answer, of a kind that it allows. */
export function resolveQuestions(request: PendingRequest, answers: readonly Answer[]): Resolution {
  if (request.kind !== 'question')
    throw invalid('this is an approval. Use respond_agent_approval.');
  const questions = z.array(question).parse(request.payload.questions);
  for (const asked of questions) {
    const answer = answers.find(({ question_id }) => question_id === asked.question_id);
    const fault = answer ? findFault(asked, answer) : 'has no answer';
    if (fault) throw invalid(`question ${JSON.stringify(asked.question_id)} ${fault}.`);
  }
  if (answers.length > questions.length)
    throw invalid('give exactly one answer for each question.');
  return { answers };
}

function findFault(
  asked: Question,
  { selected_option_ids: selected, text }: Answer,
): string | undefined {
  const known = asked.options.map(({ option_id }) => option_id);
  const hasText = Boolean(text?.trim());
  if (selected.length === 0 && !hasText) return 'needs an option or some text';
  if (selected.some((id) => !known.includes(id)))
    return `has only the options ${JSON.stringify(known)}`;
  if (new Set(selected).size < selected.length) return 'has an option selected twice';
  if (selected.length > 1 && !asked.multi_select) return 'takes one option only';
  if (hasText && !asked.allow_free_text) return 'takes no free text';
  return undefined;
}

const invalid = (message: string): ServerFsError =>
  new ServerFsError('INVALID_QUESTION_ANSWER', message);
