import type { StopReason } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import type { ServerFsError } from '../../contract/errors.js';
import { loggedOutError, type Provider, providerError } from '../provider.js';

interface Refusal {
  /** The protocol's error code, or an HTTP status. */
  readonly code: number | undefined;
  readonly message: string;
  readonly data?: unknown;
}

const LOGIN_CODES = [-32_000, 401];
/** During a turn, a rejected key is an internal error that quotes the status, or only the vendor. */
const REJECTED_KEY = /(?:^| )401\.?(?: |$)|\b(?:invalid|incorrect) (?:x-)?api[ -]key\b/i;
/** The protocol lets `data` be any value. */
const detailsIn = z.union([
  z.string(),
  z.object({ details: z.string() }).transform(({ details }) => details),
  z.object({ message: z.string() }).transform(({ message }) => message),
]);

export function refusalError(provider: Provider, { code, message, data }: Refusal): ServerFsError {
  const details = detailsIn.safeParse(data).data;
  const text = details && !message.includes(details) ? `${message}: ${details}` : message;
  const isLoggedOut = LOGIN_CODES.some((each) => each === code) || REJECTED_KEY.test(text);
  return (isLoggedOut ? loggedOutError : providerError)(provider, text);
}

/** Why a turn that stopped for this reason is not finished work. */
const UNFINISHED: Readonly<Record<Exclude<StopReason, 'refusal'>, string | undefined>> = {
  end_turn: undefined,
  max_tokens: 'it reached a limit on tokens',
  max_turn_requests: 'it reached its limit of steps for one turn, or was going in circles',
  cancelled: 'it cancelled its own turn',
};

export function assertFinished(provider: Provider, stopReason: string): void {
  // The protocol drops a refused prompt from the session, so there is nothing to go on from.
  if (stopReason === 'refusal') {
    throw providerError(
      provider,
      'the model refused to go on, and its session forgets this prompt. What it changed stays. Submit a task in other words.',
    );
  }
  const isKnown = Object.hasOwn(UNFINISHED, stopReason);
  const cause = isKnown
    ? UNFINISHED[stopReason as keyof typeof UNFINISHED]
    : `it gave the reason "${stopReason}"`;
  if (cause) throw unfinishedError(provider, `it stopped before it had finished: ${cause}.`);
}

export const unfinishedError = (provider: Provider, what: string): ServerFsError =>
  providerError(provider, `${what} What it changed stays. Use continue_from_task_id to go on.`);
