import { App, applyDocumentTheme } from '@modelcontextprotocol/ext-apps';
import { render, type VNode } from 'preact';
import type { CardPass } from '../../../contract/person.js';
import { VERSION } from '../../../contract/versions.js';
import { Hint } from '../parts.js';
import { Card } from './card.js';

const app = new App(
  { name: 'ServerFS', version: VERSION },
  { availableDisplayModes: ['inline', 'fullscreen'] },
);
let content = (): VNode => <Hint>Waiting for the task…</Hint>;

function draw(): void {
  const theme = app.getHostContext()?.theme;
  if (theme) applyDocumentTheme(theme);
  render(<main class="details">{content()}</main>, document.body);
}

// The host may send the result as soon as the connection is made.
app.addEventListener('toolresult', ({ _meta: meta }) => {
  const pass = meta?.['serverfs/card'] as CardPass | undefined;
  content = () =>
    pass ? <Card app={app} pass={pass} /> : <Hint>This task could not be shown.</Hint>;
  draw();
});
app.addEventListener('hostcontextchanged', draw);
await app.connect();
draw();
