import { createHash } from 'node:crypto';

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.4 system-ui, sans-serif; }
body { max-width: 28rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.35rem; line-height: 1.25; margin: 0.5rem 0; }
p { margin: 0.6rem 0; }
small, dt { display: block; font-size: 0.875rem; opacity: 0.8; }
dl { margin: 0.75rem 0; padding: 0.25rem 0.75rem 0.6rem; border-radius: 0.5rem; background: #8882; }
dt { margin-top: 0.4rem; }
dd { margin: 0; }
.name { padding: 0.2rem 0.5rem; border: 1px dashed #888; overflow: hidden; font-style: italic; }
mark { padding: 0 0.3rem; border-radius: 0.25rem; font-size: 0.875rem; }
fieldset { margin: 0 0 0.75rem; padding: 0; border: 0; }
legend { padding: 0; font-weight: bold; }
fieldset label { display: flex; gap: 0.75rem; padding: 0.5rem 0; border-bottom: 1px solid #8884; }
[type=checkbox] { flex: none; width: 1.4rem; height: 1.4rem; margin: 0; }
[type=password], button { box-sizing: border-box; width: 100%; min-height: 2.75rem; font: inherit;
  padding: 0 0.75rem; border: 1px solid #888; border-radius: 0.5rem; }
.buttons { display: flex; gap: 0.75rem; margin-top: 0.75rem; }
[value=allow] { border-color: #1a56db; background: #1a56db; color: white; font-weight: bold; }
[aria-busy=true] button { opacity: 0.5; }
[role=alert] { padding: 0.6rem 0.75rem; border-left: 4px solid #d92d20; background: #d92d2022; }
`;

/**
 * A second tap would cut off the first one's way to the client, perhaps just as the client takes the
 * answer. The form opens again after a while, since the owner may have stopped the page.
 */
const SCRIPT = `
addEventListener('submit', (event) => {
  const form = event.target;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = 'true';
  setTimeout(() => (form.ariaBusy = null), 15000);
});
addEventListener('pageshow', (event) => event.persisted && location.reload());
`;

const hashOf = (text: string): string =>
  `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

export const PAGE_HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  // No `form-action`: Chromium would apply it to each redirect that follows, the client's own too.
  'content-security-policy': `default-src 'none'; style-src ${hashOf(STYLE)}; script-src ${hashOf(SCRIPT)}; base-uri 'none'; frame-ancestors 'none'`,
  // With `no-referrer`, the form would be sent without its Origin.
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

export const errorPage = (
  cause: string,
  advice = 'Go back to the app, and start to connect again.',
  detail?: string,
): string =>
  page(`
<h1>Nothing was connected</h1>
<p role="alert">${escapeHtml(cause)}</p>
<p>${escapeHtml(advice)}</p>
${detail ? `<small>For the app's makers: <code>${escapeHtml(detail)}</code></small>` : ''}`);

/** The browser's Back button leads here after Allow too, so it cannot say that nothing was connected. */
export const closedPage = (): string =>
  page(`
<h1>This request is no longer open</h1>
<p role="alert">It is over 15 minutes old, was opened in another browser, or the server has restarted.</p>
<p>If the app is not connected, go back to it and start again. To see which apps are allowed, run "serverfs clients" on the server.</p>`);

const TAKE_BACK = 'On the server, "serverfs clients" lists and revokes what you have allowed.';

const OUTCOMES = {
  connected: ['The app is connected', `You have allowed it, and can close this page. ${TAKE_BACK}`],
  allowed: [
    'You have allowed this request',
    `If the app does not connect, go back to it and start again. ${TAKE_BACK}`,
  ],
  denied: ['You have denied this request', 'To allow it after all, start again from the app.'],
} as const;

/** `onward` leads to the client, for an answer that may not have reached it. */
export function answeredPage(outcome: keyof typeof OUTCOMES, onward: string | undefined): string {
  const [title, advice] = OUTCOMES[outcome];
  return page(`
<h1>${title}</h1>
${onward ? `<p><a href="${escapeHtml(onward)}">Return to the app</a></p>` : ''}
<p>${advice}</p>`);
}

export const page = (body: string): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ServerFS</title>
<style>${STYLE}</style>
<script>${SCRIPT}</script>
<main>${body}
</main>
</html>
`;

export const escapeHtml = (text: string): string =>
  text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
