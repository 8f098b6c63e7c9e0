import {
  type Tool as ListedTool,
  ProtocolError,
  ProtocolErrorCode,
  Server,
} from '@modelcontextprotocol/server';
import type { Log } from '../contract/log.js';
import type { Caller } from '../contract/oauth.js';
import { VERSION } from '../contract/versions.js';
import type { ServerSettings } from '../settings/settings.js';
import { callTool } from './call-tool.js';
import { CARD, isCardUri, readCard } from './cards/resource.js';
import { describeTool } from './describe-tool.js';
import { fitToClient, fitWait } from './fit-to-client.js';
import { instructionsFor } from './instructions.js';
import type { UnsentBytes } from './limit-downloads.js';
import { FILE_TEMPLATE, readResource } from './read-resource.js';
import {
  describeMissingScopes,
  findLacking,
  logFor,
  mayUse,
  RESOURCES,
  refuseCall,
  refuseScope,
  withSecuritySchemes,
} from './scopes.js';
import type { Tool } from './tool.js';
import type { WithoutLogins } from './without-logins.js';

/** With a `caller`, the server has only what that OAuth client was granted. */
export type ServerFactory = (caller?: Caller, unsent?: UnsentBytes) => Server;

/**
 * HTTP takes a new server for each request, so all that is costly is shared among them. The SDK's
 * `McpServer` would validate arguments itself, strictly and without our error codes.
 */
export function createServerFactory(
  settings: ServerSettings,
  tools: readonly Tool[],
  log: Log,
  withoutLogins: WithoutLogins = async (reply) => reply,
): ServerFactory {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  let described: { tool: Tool; listed: ListedTool }[] | undefined;

  function listTools(caller: Caller | undefined): ListedTool[] {
    described ??= tools.map((tool) => ({ tool, listed: describeTool(tool) }));
    if (!caller) return described.map(({ listed }) => listed);
    return described
      .filter(({ tool }) => mayUse(caller, tool))
      .map(({ tool, listed }) => withSecuritySchemes(listed, tool));
  }

  const hasCards = settings.toolGroups.has('cards');
  const forAll = instructionsFor(tools);
  return (caller, unsent = () => 0) => {
    const instructions = caller
      ? instructionsFor(tools.filter((tool) => mayUse(caller, tool))) +
        describeMissingScopes(caller)
      : forAll;
    const callLog = caller ? logFor(caller, log) : log;
    const server = new Server(
      { name: 'ServerFS', version: VERSION },
      { capabilities: { tools: {}, resources: {} }, instructions },
    );
    server.setRequestHandler('tools/list', () => ({ tools: listTools(caller) }));
    server.setRequestHandler('tools/call', async ({ params }, context) => {
      const { mcpReq } = context;
      const tool = byName.get(params.name);
      if (!tool) throw unknownTool(params.name);
      const lacking = caller && findLacking(caller, tool, params.arguments);
      if (lacking) return refuseCall(caller, log, lacking);
      const args = fitWait(params.arguments ?? {}, server, context);
      const run: Tool['run'] = (...call) => withoutLogins(runInTurn(tool, unsent, call));
      const reply = await callTool({ ...tool, run }, args, mcpReq.signal, callLog, caller);
      return fitToClient(reply, server, context);
    });
    server.setRequestHandler('resources/list', () => ({ resources: hasCards ? [CARD] : [] }));
    server.setRequestHandler('resources/templates/list', () => ({
      resourceTemplates: [FILE_TEMPLATE],
    }));
    server.setRequestHandler('resources/read', ({ params }, { mcpReq }) => {
      if (hasCards && isCardUri(params.uri)) return readCard(params.uri);
      if (caller && !mayUse(caller, RESOURCES)) {
        throw new ProtocolError(ProtocolErrorCode.InternalError, refuseScope(caller, log).message);
      }
      return withoutLogins(readResource(settings, params.uri, mcpReq.signal, callLog));
    });
    return server;
  };
}

async function runInTurn(
  tool: Tool,
  unsent: UnsentBytes,
  call: Parameters<Tool['run']>,
): Promise<Awaited<ReturnType<Tool['run']>>> {
  if (!tool.isDownload) return tool.run(...call);
  const { whenThereIsRoom } = await import('./limit-downloads.js');
  return whenThereIsRoom(unsent, () => tool.run(...call));
}

const unknownTool = (name: string): ProtocolError =>
  new ProtocolError(
    ProtocolErrorCode.InvalidParams,
    `Unknown tool ${JSON.stringify(name.slice(0, 64))}. The server's settings decide which tools it has: refresh the tool list.`,
  );
