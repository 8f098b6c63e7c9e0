import { z } from 'zod';
import type { ServerFsError } from '../../contract/errors.js';
import { loggedOutError, providerError } from '../provider.js';
import { CODEX } from './definition.js';

export const turnError = z.object({
  message: z.string(),
  additionalDetails: z.string().nullish(),
  codexErrorInfo: z.unknown().optional(),
});
type TurnError = z.infer<typeof turnError>;

/** Every status of a turn in Codex's schema, with what went wrong. `null`: the work is finished. */
export const TURN_STATUSES: Readonly<Record<string, string | null>> = {
  completed: null,
  failed: 'the turn failed.',
  interrupted: 'the turn was interrupted.',
  inProgress: 'it ended a turn that was still in progress.',
};

const unauthorized = z.union([
  z.literal('unauthorized'),
  z.object({ httpConnectionFailed: z.object({ httpStatusCode: z.literal(401) }) }),
]);

export const describeError = ({ message, additionalDetails }: TurnError): string =>
  additionalDetails ? `${message} (${additionalDetails})` : message;

export function failureOf(
  status: string,
  error: TurnError | null | undefined,
): ServerFsError | undefined {
  const fault = TURN_STATUSES[status];
  if (fault === null) return undefined;
  if (!error) return providerError(CODEX, fault ?? `the turn ended as ${status}.`);
  const isLoggedOut = unauthorized.safeParse(error.codexErrorInfo).success;
  return (isLoggedOut ? loggedOutError : providerError)(CODEX, describeError(error));
}
