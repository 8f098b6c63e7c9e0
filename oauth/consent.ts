import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Client, Provider } from 'oidc-provider';
import { z } from 'zod';
import type { Scope } from '../contract/oauth.js';
import { readBody } from '../ingress/read-body.js';
import { type ApprovedClient, listClients, openApprovals } from './approvals.js';
import { type ConsentView, closedPage, consentPage, errorPage, PAGE_HEADERS } from './pages.js';
import { hasPassword, isOwnersPassword } from './password.js';
import { createRateLimit, type RateLimit } from './rate-limit.js';
import { keepRegistration } from './registrations.js';
import { CONSENT_PATH, OWNER, resourceOf, type Site } from './site.js';

const WRONG_PASSWORDS = 10;
const WRONG_PASSWORD_WINDOW_SECONDS = 15 * 60;
const MAX_FORM_BYTES = 8192;
const MAX_NAME_LENGTH = 60;

const NO_PASSWORD =
  'This server has no password yet, so nobody can log in. Run "serverfs clients password" on it.';

const parameters = z.object({ client_id: z.string(), redirect_uri: z.string(), scope: z.string() });

/** What a client has asked for, as oidc-provider checked and kept it. The form cannot change it. */
interface Question extends Omit<ConsentView, 'approvedAs' | 'ticked' | 'problem'> {
  readonly keysUrl: string | undefined;
}

interface Problem {
  readonly status: number;
  readonly message: string;
}

/** Shows the consent page, and takes its answer. */
export function createConsent(
  provider: Provider,
  site: Site,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  const attempts = createRateLimit(WRONG_PASSWORDS, WRONG_PASSWORD_WINDOW_SECONDS);

  return async (request, response) => {
    const send = (status: number, page: string): void =>
      void response.writeHead(status, PAGE_HEADERS).end(page);
    const question = await findQuestion(provider, site, request, response);
    if (!question) return send(400, closedPage());
    const known = listClients(site.stateDir).find((each) => each.client_id === question.clientId);
    const view = { ...question, approvedAs: known?.id };
    if (request.method !== 'POST') {
      const problem = hasPassword(site.stateDir) ? undefined : NO_PASSWORD;
      return send(200, consentPage({ ...view, ticked: firstTicks(known), problem }));
    }
    if (request.headers.origin !== site.publicUrl) {
      return send(403, errorPage('This form was not sent from the consent page.'));
    }
    const body = await readBody(request, MAX_FORM_BYTES);
    if (!body) return send(413, errorPage('This form is too large.'));
    const form = new URLSearchParams(body.toString());
    if (form.get('decision') !== 'allow') {
      const denial = { error: 'access_denied', error_description: 'the owner said no' };
      return provider.interactionFinished(request, response, denial);
    }

    const ticked = question.asked.filter((scope) => form.getAll('scope').includes(scope));
    const problem =
      ticked.length === 0
        ? { status: 400, message: 'Tick at least one thing to allow, or press Deny.' }
        : await checkPassword(site, attempts, form.get('password') ?? '');
    if (problem) {
      return send(problem.status, consentPage({ ...view, ticked, problem: problem.message }));
    }
    return provider.interactionFinished(request, response, {
      login: { accountId: OWNER, remember: false },
      consent: { grantId: approve(site, question, ticked) },
    });
  };
}

/** A signed cookie ties the page to the browser that the client sent here. */
async function findQuestion(
  provider: Provider,
  site: Site,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<Question | undefined> {
  const interaction = await provider.interactionDetails(request, response).catch(() => undefined);
  if (!interaction || request.url !== `${CONSENT_PATH}${interaction.uid}`) return undefined;
  const { client_id, redirect_uri, scope } = parameters.parse(interaction.params);
  const client = await provider.Client.find(client_id);
  return (
    client && {
      serverHost: new URL(site.publicUrl).host,
      clientId: client_id,
      clientName: nameOf(client),
      keysUrl: client.jwksUri,
      redirectUri: redirect_uri,
      asked: site.scopes.filter((each) => scope.split(' ').includes(each)),
    }
  );
}

/** The client chose this text. Characters that hide or reorder text are dropped. */
const nameOf = ({ clientName = '' }: Client): string =>
  clientName
    .slice(0, MAX_NAME_LENGTH)
    .replace(/[\p{C}\p{Zl}\p{Zp}]/gu, '')
    .trim() || 'An app with no name';

/** The boxes that start ticked: reading, and the scopes that the client has already. */
const firstTicks = (known: ApprovedClient | undefined): Scope[] => [
  'read',
  ...(known?.scopes ?? []),
];

async function checkPassword(
  { stateDir, log }: Site,
  attempts: RateLimit,
  password: string,
): Promise<Problem | undefined> {
  if (!hasPassword(stateDir)) return { status: 403, message: NO_PASSWORD };
  // Counted before the slow check, so that guesses sent at once are counted too.
  const minutes = Math.ceil(attempts.take() / 60);
  if (minutes > 0) {
    const message = `Too many wrong passwords. Wait ${minutes} min, or restart the server.`;
    return { status: 429, message };
  }
  if (await isOwnersPassword(stateDir, password)) {
    attempts.giveBack();
    return undefined;
  }
  log.audit('oauth_wrong_password', {});
  return { status: 403, message: 'That password is wrong.' };
}

function approve(site: Site, question: Question, scopes: Scope[]): string {
  const { clientId, clientName, keysUrl, redirectUri } = question;
  const id = randomUUID();
  keepRegistration(site.stateDir, clientId);
  openApprovals(site.stateDir).put(id, {
    id,
    clientId,
    clientName,
    keysUrl,
    redirectUri,
    resource: resourceOf(site),
    scopes,
    approvedAt: new Date().toISOString(),
  });
  site.log.audit('oauth_approved', { client_id: clientId, client_name: clientName, scopes });
  return id;
}
