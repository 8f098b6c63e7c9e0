import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Client, Interaction, KoaContextWithOIDC, Provider } from 'oidc-provider';
import { z } from 'zod';
import { readBody } from '../ingress/read-body.js';
import { harmlessLine } from '../wire/harmless.js';
import { addApproval } from './approvals.js';
import { listClients } from './clients.js';
import { type Asker, consentPage } from './consent-page.js';
import { answeredPage, closedPage, errorPage, PAGE_HEADERS } from './pages.js';
import { hasPassword } from './password.js';
import { NO_PASSWORD, type PasswordCheck } from './password-check.js';
import { type Answer, type Tab, trackTabs } from './questions.js';
import { keepRegistration } from './registrations.js';
import { CONSENT_PATH, OWNER, RESUME_PATH, type Site } from './site.js';
import { listLiveTokens } from './tokens.js';

const MAX_FORM_BYTES = 8192;
const MAX_NAME_LENGTH = 100;

/** After the page's address, this asks to be led on to the client. A plain visit, as by Back, is not. */
const ONWARD = '?onward';

const NOTHING_TICKED = { status: 400, message: 'Tick at least one thing to allow, or press Deny.' };

/** What a client has asked for, as oidc-provider checked and kept it. The form cannot change it. */
const parameters = z.object({ client_id: z.string(), redirect_uri: z.string(), scope: z.string() });

interface Visit {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly interaction: Interaction;
  readonly tab: Tab;
  readonly asker: Asker;
}

/**
 * Shows the consent page, and takes its answer. Each form is answered with a redirect, so Back and
 * reload send nothing again. Any step may be repeated, and then leads where it led the first time.
 */
export function createConsent(
  provider: Provider,
  site: Site,
  checkPassword: PasswordCheck,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  const tabs = trackTabs(provider);

  // The library makes a new code at each visit of this address, so it gets only the first.
  provider.use(async (context, next: () => Promise<void>) => {
    if (!context.path.startsWith(RESUME_PATH)) return next();
    const uid = context.path.slice(RESUME_PATH.length);
    const tab = tabs.get(uid);
    if (!tab) return context.redirect(CONSENT_PATH);
    await tab.question.inTurn(async () => {
      const { answer } = tab.question;
      if (answer?.tab !== tab || answer.redirect) return context.redirect(pathOf(uid) + ONWARD);
      await next();
      // A browser without this tab's cookie has been refused.
      const { oidc }: Partial<KoaContextWithOIDC> = context;
      if (oidc?.entities.Interaction?.uid !== uid) return;
      // A client that asked for a posted form has no address that could be visited again.
      answer.redirect = context.response.get('location') || pathOf(uid);
    });
  });

  async function takeAnswer(visit: Visit, form: URLSearchParams): Promise<void> {
    const { request, response, tab, asker } = visit;
    if (tab.question.answer) return;
    if (form.get('decision') !== 'allow') return record(visit, undefined);
    const ticked = asker.asked.filter((scope) => form.getAll('scope').includes(scope));
    const problem =
      ticked.length === 0
        ? NOTHING_TICKED
        : await checkPassword(request, response, form.get('password') ?? '');
    tab.refused = problem && { ticked, problem };
    if (problem) return;
    const { asked: _, ...client } = asker;
    keepRegistration(site.stateDir, client.clientId);
    return record(visit, addApproval(site, { ...client, scopes: ticked }));
  }

  function showQuestion({ response, tab: { refused }, asker }: Visit): void {
    const page = consentPage({
      ...asker,
      serverHost: new URL(site.publicUrl).host,
      known: listClients(site.stateDir).find((each) => each.client_id === asker.clientId),
      ticked: refused?.ticked,
      problem: hasPassword(site.stateDir) ? refused?.problem.message : NO_PASSWORD,
    });
    send(response, refused?.problem.status ?? 200, page);
  }

  function showAnswer({ request, response, interaction, tab }: Visit, answer: Answer): void {
    const { approvalId } = answer;
    const isConnected = listLiveTokens(site.stateDir).some(({ grantId }) => grantId === approvalId);
    const onward =
      answer.tab === tab && !isConnected ? (answer.redirect ?? interaction.returnTo) : undefined;
    if (onward && request.url?.endsWith(ONWARD)) return redirect(response, onward);
    const outcome = isConnected ? 'connected' : approvalId ? 'allowed' : 'denied';
    send(response, 200, answeredPage(outcome, onward));
  }

  return async (request, response) => {
    // A signed cookie ties the page to the browser that the client sent here.
    const interaction = await provider.interactionDetails(request, response).catch(() => undefined);
    const path = pathOf(interaction?.uid ?? '');
    const tab = interaction && tabs.get(interaction.uid);
    const asker = tab && (await findAsker(provider, site, interaction));
    if (!asker || ![path, path + ONWARD].includes(request.url ?? '')) {
      return send(response, 400, closedPage());
    }
    const visit = { request, response, interaction, tab, asker };
    const { question } = tab;
    if (request.method !== 'POST') {
      return question.inTurn(() =>
        question.answer ? showAnswer(visit, question.answer) : showQuestion(visit),
      );
    }
    if (request.headers.origin !== site.publicUrl) {
      return send(response, 403, errorPage('This form was not sent from the consent page.'));
    }
    const body = await readBody(request, MAX_FORM_BYTES);
    if (!body) return send(response, 413, errorPage('This form is too large.'));
    await question.inTurn(() => takeAnswer(visit, new URLSearchParams(body.toString())));
    redirect(response, question.answer ? interaction.returnTo : path);
  };
}

async function record({ interaction, tab }: Visit, approvalId: string | undefined): Promise<void> {
  tab.question.answer = { tab, approvalId };
  interaction.result = approvalId
    ? { login: { accountId: OWNER, remember: false }, consent: { grantId: approvalId } }
    : { error: 'access_denied', error_description: 'the owner said no' };
  await interaction.persist();
}

async function findAsker(
  provider: Provider,
  site: Site,
  { params }: Interaction,
): Promise<Asker | undefined> {
  const { client_id, redirect_uri, scope } = parameters.parse(params);
  const client = await provider.Client.find(client_id);
  return (
    client && {
      clientId: client_id,
      clientName: nameOf(client),
      keysUrl: client.jwksUri,
      redirectUri: redirect_uri,
      asked: site.scopes.filter((each) => scope.split(' ').includes(each)),
    }
  );
}

/** The client chose this text. Characters that hide or reorder text are spelled out. */
function nameOf({ clientName = '' }: Client): string {
  const characters = Array.from(harmlessLine(clientName.trim()) || 'An app with no name');
  const mark = characters.length > MAX_NAME_LENGTH ? '…' : '';
  return characters.slice(0, MAX_NAME_LENGTH).join('') + mark;
}

const pathOf = (uid: string): string => `${CONSENT_PATH}${uid}`;

const send = (response: ServerResponse, status: number, page: string): void =>
  void response.writeHead(status, PAGE_HEADERS).end(page);

const redirect = (response: ServerResponse, location: string): void =>
  void response.writeHead(303, { location, 'cache-control': 'no-store' }).end();
