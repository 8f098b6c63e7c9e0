import type { Log } from '../contract/log.js';
import { systemNetwork } from '../ingress/network.js';
import { offeredScopes } from '../mcp/scopes.js';
import type { ScopedTool } from '../mcp/tool.js';
import type { OAuthAccess } from '../mcp/transports/step-up.js';
import type { ServeSettings } from '../settings/read-serve-settings.js';

/** With `--public-url`, the authorization server and the tools that its tokens can open. */
export async function openOAuth(
  { server, http, stateDir }: ServeSettings,
  tools: readonly ScopedTool[],
  log: Log,
): Promise<OAuthAccess | undefined> {
  const publicUrl = http?.publicUrl;
  if (publicUrl === undefined) return undefined;
  const { createOAuthServer } = await import('../oauth/server.js');
  const scopes = offeredScopes(server, tools);
  const site = { publicUrl, stateDir, scopes, network: systemNetwork, log };
  return { server: await createOAuthServer(site), tools };
}
