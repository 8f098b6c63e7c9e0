import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { ReadResourceResult } from '@modelcontextprotocol/server';
import { VERSION } from '../../contract/versions.js';

const PREFIX = 'ui://serverfs/task-card-';

/** The card's page, which holds no data. Hosts cache it by its address, so that has the version. */
export const CARD = {
  name: 'Task card',
  uri: `${PREFIX}${VERSION}.html`,
  mimeType: 'text/html;profile=mcp-app',
};

/** A host that kept its tool list over an upgrade asks for an earlier version. */
export const isCardUri = (uri: string): boolean => uri.startsWith(PREFIX);

export async function readCard(uri: string): Promise<ReadResourceResult> {
  const text = await readFile(createRequire(import.meta.url).resolve('#card'), 'utf8');
  const ui = { prefersBorder: true };
  return { contents: [{ uri, mimeType: CARD.mimeType, text, _meta: { ui } }] };
}
