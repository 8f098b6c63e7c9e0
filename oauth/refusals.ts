import type * as Library from 'oidc-provider';
import { z } from 'zod';
import { closedPage, errorPage } from './pages.js';

const ADD_AGAIN = 'Remove this server from the app, and add it again with no client id or secret.';

const fetchFailure = z.object({
  error_description: z.string().regex(/document fetch failed|Key Set failed to be refreshed/),
});

/** Whether an error of the library, or its reply, says that a client's document or keys could not be had. */
export const isFetchFailure = (refusal: unknown): boolean =>
  fetchFailure.safeParse(refusal).success;

/** The page for a link that the library has refused. An app keeps its id, so connecting again is rarely enough. */
export function explainRefusal({ errors }: typeof Library, cause: Error): string {
  if (cause instanceof errors.SessionNotFound) return closedPage();
  if (!(cause instanceof errors.OIDCProviderError)) {
    return errorPage('The server failed. See its log.');
  }
  if (isFetchFailure(cause)) {
    return errorPage(
      "This server could not fetch the app's description from the app's own site.",
      `${ADD_AGAIN} For the next hour, apps are asked to register here, which needs no such fetch.`,
    );
  }
  if (cause.error_detail === 'client not found') {
    return errorPage('This server does not know the client id that the app sent.', ADD_AGAIN);
  }
  if (cause instanceof errors.InvalidRedirectUri) {
    return errorPage('The app wants the answer at an address that it never registered.', ADD_AGAIN);
  }
  return errorPage(
    'This link is incomplete, or the app has described itself wrongly.',
    'Start again from the app. If you copy the link by hand, copy all of it.',
    cause.error_description,
  );
}
