import type { ServerFsError } from '../../contract/errors.js';
import { loggedOutError, type Provider, providerError } from '../provider.js';
import type { Message } from './messages.js';

/** What kept the agent from finishing its work. `null`: nothing did. */
type Faults = Readonly<Record<string, string | null>>;

/** By `terminal_reason`. Several come with the subtype `success`. */
export const TERMINAL_REASONS: Faults = {
  completed: null,
  // A Stop hook runs once the agent has given its answer.
  stop_hook_prevented: null,
  hook_stopped: 'a hook stopped the agent',
  aborted_streaming: 'the turn was interrupted',
  aborted_tools: 'the turn was interrupted',
  api_error: 'the request to the model failed',
  model_error: 'the request to the model failed',
  image_error: 'the model could not take an image',
  blocking_limit: "the conversation filled the model's context",
  prompt_too_long: "the conversation filled the model's context",
  rapid_refill_breaker: "the model's context filled again after each compaction",
  malformed_tool_use_exhausted: "the model's tool calls could not be read",
  max_turns: 'it reached its limit of turns',
  budget_exhausted: 'it reached its spending limit',
  five_hour_line_reached: "it reached the account's usage limit",
  tool_deferred: 'a hook put off a tool call, which has not run',
  tool_deferred_unavailable: 'a tool call that was put off can no longer run',
  background_requested: 'it moved its work to the background',
  conversation_ended: 'the model ended the conversation',
  turn_setup_failed: 'the turn could not be set up',
};

/** The model's own reasons to stop in the middle of an answer. */
const STOP_REASONS: Faults = {
  max_tokens: "the answer was cut off at the model's output limit",
  model_context_window_exceeded: "the conversation filled the model's context",
  refusal: 'the model refused to go on',
};

/** What earlier messages of the turn said about its end. */
export interface Causes {
  readonly error?: string | undefined;
  readonly hookReason?: string | undefined;
}

/** `undefined` only if the agent finished its work. An unknown ending counts as a failure. */
export function failureOf(
  provider: Provider,
  message: Message<'result'>,
  causes: Causes = {},
): ServerFsError | undefined {
  const fault = faultOf(message);
  if (message.subtype !== 'success' || message.is_error) {
    const cause =
      fault ??
      (message.subtype === 'success' ? 'the turn failed' : `the turn ended as ${message.subtype}`);
    const detail = message.result || message.errors?.join(' ') || `${cause}.`;
    const isLoggedOut =
      message.terminal_reason === 'auth_required' || causes.error === 'authentication_failed';
    return (isLoggedOut ? loggedOutError : providerError)(provider, detail);
  }
  // A hook that blocks the prompt gives a success whose result is the CLI's own report.
  if (message.num_turns === 0) {
    return providerError(provider, `the prompt did not reach the model. ${message.result ?? ''}`);
  }
  if (!fault) return undefined;
  return providerError(provider, `${fault}${causes.hookReason ? `: ${causes.hookReason}` : '.'}`);
}

function faultOf({ terminal_reason, stop_reason }: Message<'result'>): string | undefined {
  const fault = TERMINAL_REASONS[terminal_reason ?? 'completed'];
  if (fault === undefined) return `the turn ended as ${terminal_reason}`;
  return fault ?? STOP_REASONS[stop_reason ?? ''] ?? undefined;
}
