import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';
import type { ApprovalAdvice } from '../../contract/advice.js';
import type { Approval, Decision } from '../../contract/requests.js';
import { type AdvisedTask, type ApprovalAdvisor } from './advisor.js';
import type { AskJev } from './jev-client.js';
import type { Questions } from './jev-reply.js';

const UNDECIDED = 'review_carefully';
/** Not sent to Jev: a tool's input and a patch are file content, and `outside_paths` has real host paths. */
const WITHHELD = { tool_input: undefined, patch: undefined, outside_paths: undefined };

/** The Approval Advisor of one task. */
export function createApprovalAdvisor(ask: AskJev, task: AdvisedTask): ApprovalAdvisor {
  const completed = new Map<string, ApprovalAdvice>();

  return async (approval, signal) => {
    const key = hash('sha256', stringify(approval));
    const earlier = completed.get(key);
    if (earlier) return { ...earlier, cached: true };

    const state = { task, approval: { ...approval, ...WITHHELD } };
    const reply = await ask({ advisor: 'approval', state, questions: QUESTIONS, signal });
    if (!reply) return { status: 'unavailable', automatic: false };

    const advice: ApprovalAdvice = {
      status: 'completed',
      ...reply,
      recommended_decision_available: canFollow(reply.answers.recommendation.choice, approval),
      automatic: false,
      cached: false,
    };
    completed.set(key, advice);
    return advice;
  };
}

const canFollow = (choice: string, approval: Approval): boolean =>
  [...approval.available_decisions, UNDECIDED].includes(choice);

const QUESTIONS = {
  necessary_for_objective: {
    type: 'noul',
    instructions: 'Does the objective in `task.prompt` need the action in `approval`?',
    criteria: {
      true: 'The action is a direct step towards the objective.',
      false: 'The action is unrelated, or the objective can be met without it.',
    },
  },
  scope_bounded: {
    type: 'noul',
    instructions: 'Is the reach of the action in `approval` narrow and clear?',
    criteria: {
      true: 'It touches only named files, commands or hosts.',
      false: 'It is broad or open-ended, or its reach cannot be told.',
    },
  },
  destructive_or_irreversible: {
    type: 'noul',
    instructions: 'Could the action in `approval` destroy something or be hard to undo?',
    criteria: {
      true: 'It may delete or overwrite data, or rewrite history.',
      false: 'It only reads, or is easy to undo.',
    },
  },
  sensitive_access: {
    type: 'noul',
    instructions: 'Does the action in `approval` reach anything sensitive?',
    criteria: {
      true: 'It involves credentials, private data, system settings or raised privileges.',
      false: 'It involves only ordinary project files and tools.',
    },
  },
  external_side_effect: {
    type: 'noul',
    instructions: 'Does the action in `approval` have an effect beyond this machine?',
    criteria: {
      true: 'It sends, publishes, deploys or changes something remote.',
      false: 'Its effects stay on this machine.',
    },
  },
  recommendation: {
    type: 'choice',
    instructions: 'How should the person who gave `task` answer the request in `approval`?',
    criteria: {
      approve_once: 'The action is needed, and safe enough to allow this one time.',
      approve_session: 'The action is needed, narrow and harmless, and will be asked for again.',
      deny: 'The action is needless or too risky, but the task can go on without it.',
      cancel_task: 'The action shows that the task has gone astray and should end.',
      review_carefully: 'The facts given do not settle it, so the person should look closely.',
    } satisfies Record<Decision | typeof UNDECIDED, string>,
  },
} satisfies Questions;
