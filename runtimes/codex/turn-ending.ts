import { z } from 'zod';
import type { ServerFsError } from '../../contract/errors.js';
import { loggedOutError, providerError } from '../provider.js';
import { CODEX } from './about.js';

export const turnError = z.object({
  message: z.string(),
  additionalDetails: z.string().nullish(),
  codexErrorInfo: z.unknown().optional(),
});
type TurnError = z.infer<typeof turnError>;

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
  if (status === 'completed') return undefined;
  if (!error) return providerError(CODEX, `the turn ended as ${status}.`);
  const isLoggedOut = unauthorized.safeParse(error.codexErrorInfo).success;
  return (isLoggedOut ? loggedOutError : providerError)(CODEX, describeError(error));
}
