import { hash } from 'node:crypto';
import type * as acp from '@agentclientprotocol/sdk';
import stringify from 'safe-stable-stringify';
import type { Profile } from '../../contract/runtimes.js';
import { describePatch } from '../excerpts.js';
import { offerDecisions } from '../requests.js';
import type { SessionHost } from '../runtime.js';
import type { AcpAgent } from './agent.js';
import { describeCall } from './describe-call.js';
import { answersByIndex, questionsIn } from './questions.js';
import type { ToolCall } from './tool-call.js';

type Reply = acp.RequestPermissionResponse & { readonly answers?: Record<number, string> };

/** A tool call that the user denied. */
export interface Denial {
  readonly subject: string;
  readonly reason: string | undefined;
}

const CANCELLED: Reply = { outcome: { outcome: 'cancelled' } };

/**
 * Puts an agent's requests for permission to the user. The agent is never told "always": it would
 * widen that to other commands, or save it in the user's settings.
 */
export class Permissions {
  readonly #agent: AcpAgent;
  readonly #host: SessionHost;
  readonly #profile: Profile;
  /** Digests of the requests that the user approved for the session. */
  readonly #approved = new Set<string>();
  readonly #denials: Denial[] = [];

  constructor(agent: AcpAgent, host: SessionHost, profile: Profile) {
    this.#profile = profile;
    this.#agent = agent;
    this.#host = host;
  }

  /** The denials since the last call. */
  takeDenials(): Denial[] {
    return this.#denials.splice(0);
  }

  async decide(
    call: ToolCall,
    options: readonly acp.PermissionOption[],
    withdrawn: AbortSignal,
  ): Promise<Reply> {
    const allow = select(options, 'allow_once');
    const reject = select(options, 'reject_once') ?? CANCELLED;

    const questions = this.#agent.questions === 'permission' ? questionsIn(call) : undefined;
    if (questions && allow) {
      const answers = await this.#host.ask(questions, withdrawn);
      return answers ? { ...allow, answers: answersByIndex(questions, answers) } : reject;
    }

    const described = describeCall(call, this.#agent);
    const subject = described.command_display ?? call.title ?? 'a tool call';
    // The sandbox would refuse the write, so nobody is asked.
    if (this.#profile === 'review' && described.category === 'file_change') {
      this.#denials.push({ subject, reason: 'This is a review, which changes no file.' });
      return reject;
    }
    const digest = hash('sha256', stringify(described));
    if (allow && this.#approved.has(digest)) {
      this.#host.event('approval.remembered', { message: subject });
      return allow;
    }

    // With only a title to go by, two requests that look alike may do different things.
    const isExact = Boolean(described.command_display ?? described.patch ?? described.tool_input);
    const resolution = await this.#host.approve(
      {
        ...described,
        ...(described.patch && describePatch(described.patch)),
        available_decisions: allow ? offerDecisions(isExact) : ['deny', 'cancel_task'],
      },
      withdrawn,
    );
    switch (resolution?.decision) {
      case 'approve_session':
        this.#approved.add(digest);
        return allow ?? reject;
      case 'approve_once':
        return allow ?? reject;
      case 'deny':
        this.#denials.push({ subject, reason: resolution.reason });
        return reject;
      case 'cancel_task':
        return CANCELLED;
      case undefined:
        return reject;
    }
  }
}

function select(
  options: readonly acp.PermissionOption[],
  kind: 'allow_once' | 'reject_once',
): Reply | undefined {
  const optionId = options.find((option) => option.kind === kind)?.optionId;
  return optionId === undefined ? undefined : { outcome: { outcome: 'selected', optionId } };
}
