import type { Scope } from '../contract/oauth.js';
import type { ApprovedClient } from './clients.js';
import { escapeHtml, page } from './pages.js';

const GRANTS: Readonly<Record<Scope, readonly [title: string, meaning: string]>> = {
  read: ['Reading', 'List, search and read files in the shared folders.'],
  write: ['Writing', 'Create, change and delete files in the writable folders, and use git there.'],
  agents: [
    'Agents',
    'Run coding agents as you, and undo or apply their work. This can read and change files and run programs, even without Reading or Writing.',
  ],
  commands: [
    'Commands',
    'Run the commands that you have named, and manage their runs. This can read and change files, even without Reading or Writing.',
  ],
};

/** The client that asks, and what it asks for. */
export interface Asker {
  readonly clientId: string;
  readonly clientName: string;
  readonly keysUrl: string | undefined;
  readonly redirectUri: string;
  readonly asked: readonly Scope[];
}

interface ConsentView extends Asker {
  readonly serverHost: string;
  /** The client's logins that work now. */
  readonly known: ApprovedClient | undefined;
  /** Absent until the form has been sent. Reading, and what the client has already, start ticked. */
  readonly ticked: readonly Scope[] | undefined;
  readonly problem: string | undefined;
}

export const consentPage = (view: ConsentView): string =>
  page(`
<h1>Connect an app to your files?</h1>
<p>Go on only if you have just started this yourself.</p>
${view.problem ? `<p role="alert">${escapeHtml(view.problem)}</p>` : ''}
<dl>
<dt>The app calls itself</dt><dd class="name"><bdi>${escapeHtml(view.clientName)}</bdi></dd>
<dt>The name comes from</dt><dd>${escapeHtml(describeSource(view.clientId))}</dd>
<dt>Access goes to</dt>
<dd><b>${escapeHtml(describeRedirect(view.redirectUri))}</b><small>${escapeHtml(new URL(view.redirectUri).href)}</small></dd>
<dt>Your ServerFS</dt><dd>${escapeHtml(view.serverHost)}</dd>
</dl>
<form method="post">
<fieldset><legend>Allow it</legend>
${view.asked.map((scope) => checkbox(scope, view)).join('\n')}
</fieldset>
${view.known ? earlierLogins(view.known.id) : ''}
<label>Your ServerFS password
<input type="password" name="password" autocomplete="current-password" required></label>
<div class="buttons">
<button name="decision" value="allow">Allow</button>
<button name="decision" value="deny" formnovalidate>Deny</button>
</div>
</form>`);

function checkbox(scope: Scope, { known, ticked }: ConsentView): string {
  const [title, meaning] = GRANTS[scope];
  const isTicked = (ticked ?? ['read', ...(known?.scopes ?? [])]).includes(scope);
  const input = `<input type="checkbox" name="scope" value="${scope}"${isTicked ? ' checked' : ''}>`;
  const mark = known && !known.scopes.includes(scope) ? ' <mark>New request</mark>' : '';
  return `<label>${input}<span>${title}${mark}<small>${meaning}</small></span></label>`;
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
