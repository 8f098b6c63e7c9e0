import { createHash } from 'node:crypto';
import type { Scope } from '../contract/oauth.js';

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.4 system-ui, sans-serif; }
body { max-width: 28rem; margin: 0 auto; padding: 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.35rem; line-height: 1.25; margin: 0.5rem 0; }
p { margin: 0.6rem 0; }
small, dt { display: block; font-size: 0.875rem; opacity: 0.8; }
dl { margin: 0.75rem 0; padding: 0.25rem 0.75rem 0.6rem; border-radius: 0.5rem; background: #8882; }
dt { margin-top: 0.4rem; }
dd { margin: 0; }
fieldset { margin: 0 0 0.75rem; padding: 0; border: 0; }
legend { padding: 0; font-weight: bold; }
fieldset label { display: flex; gap: 0.75rem; padding: 0.5rem 0; border-bottom: 1px solid #8884; }
[type=checkbox] { flex: none; width: 1.4rem; height: 1.4rem; margin: 0; }
[type=password], button { box-sizing: border-box; width: 100%; min-height: 2.75rem; font: inherit;
  padding: 0 0.75rem; border: 1px solid #888; border-radius: 0.5rem; }
.buttons { display: flex; gap: 0.75rem; margin-top: 0.75rem; }
[value=allow] { border-color: #1a56db; background: #1a56db; color: white; font-weight: bold; }
[role=alert] { padding: 0.6rem 0.75rem; border-left: 4px solid #d92d20; background: #d92d2022; }
`;

const STYLE_HASH = createHash('sha256').update(STYLE).digest('base64');

export const PAGE_HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  // No `form-action`: Chromium would apply it to each redirect that follows, the client's own too.
  'content-security-policy': `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; base-uri 'none'; frame-ancestors 'none'`,
  // With `no-referrer`, the form would be sent without its Origin.
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

const GRANTS: Readonly<Record<Scope, readonly [title: string, meaning: string]>> = {
  read: ['Reading', 'List, search and read files in the shared folders.'],
  write: ['Writing', 'Create, change and delete files in the writable folders, and commit them.'],
  agents: [
    'Agents',
    'Run coding agents as you, and undo or apply their work. This can read and change files and run programs, even without Reading or Writing.',
  ],
  commands: [
    'Commands',
    'Run the commands that you have named, and manage their runs. This can read and change files, even without Reading or Writing.',
  ],
};

export interface ConsentView {
  readonly serverHost: string;
  readonly clientId: string;
  readonly clientName: string;
  readonly redirectUri: string;
  readonly asked: readonly Scope[];
  /** Its short id, if the owner has approved it before. */
  readonly approvedAs: string | undefined;
  readonly ticked: readonly Scope[];
  readonly problem: string | undefined;
}

export const consentPage = (view: ConsentView): string =>
  page(`
<h1>Connect <bdi>“${escapeHtml(view.clientName)}”</bdi> to your files?</h1>
<p>Go on only if you have just started this yourself.</p>
${view.problem ? `<p role="alert">${escapeHtml(view.problem)}</p>` : ''}
<dl>
<dt>Your ServerFS</dt><dd>${escapeHtml(view.serverHost)}</dd>
<dt>Access goes to</dt>
<dd><b>${escapeHtml(describeRedirect(view.redirectUri))}</b><small>${escapeHtml(new URL(view.redirectUri).href)}</small></dd>
<dt>The name comes from</dt><dd>${escapeHtml(describeSource(view.clientId))}</dd>
</dl>
<form method="post">
<fieldset><legend>Allow it</legend>
${view.asked.map((scope) => checkbox(scope, view.ticked.includes(scope))).join('\n')}
</fieldset>
${view.approvedAs ? earlierLogins(view.approvedAs) : ''}
<label>Your ServerFS password
<input type="password" name="password" autocomplete="current-password" required></label>
<div class="buttons">
<button name="decision" value="allow">Allow</button>
<button name="decision" value="deny" formnovalidate>Deny</button>
</div>
</form>`);

export const errorPage = (
  cause: string,
  advice = 'Go back to the app, and start to connect again.',
): string =>
  page(`
<h1>Nothing was connected</h1>
<p role="alert">${escapeHtml(cause)}</p>
<p>${escapeHtml(advice)}</p>`);

/** The browser's Back button leads here after Allow too, so it cannot say that nothing was connected. */
export const closedPage = (): string =>
  page(`
<h1>This request is no longer open</h1>
<p role="alert">It has been answered, has expired, or was started in another browser.</p>
<p>If the app is not connected, go back to it and start again. To see which apps are allowed, run "serverfs clients" on the server.</p>`);

function checkbox(scope: Scope, isTicked: boolean): string {
  const [title, meaning] = GRANTS[scope];
  const input = `<input type="checkbox" name="scope" value="${scope}"${isTicked ? ' checked' : ''}>`;
  return `<label>${input}<span>${title}<small>${meaning}</small></span></label>`;
}

const earlierLogins = (id: string): string =>
  `<p><small>You have allowed this app before. Its earlier logins keep their access, even if you untick a box or press Deny. To end them, run "serverfs clients revoke ${escapeHtml(id)}" on the server.</small></p>`;

/** Any app can claim a scheme of its own with any host after it, so such a host is not shown. */
function describeRedirect(uri: string): string {
  const { protocol, hostname, host } = new URL(uri);
  if (!/^https?:$/.test(protocol)) return `The app on this device that opens ${protocol} links`;
  return ['localhost', '127.0.0.1', '[::1]'].includes(hostname) ? 'A program on this device' : host;
}

const describeSource = (clientId: string): string =>
  URL.parse(clientId)?.host ?? 'The app itself. Any app can claim any name.';

const page = (body: string): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ServerFS</title>
<style>${STYLE}</style>
<main>${body}
</main>
</html>
`;

const escapeHtml = (text: string): string =>
  text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
