import {
  type CallToolResult,
  CLIENT_INFO_META_KEY,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { z } from 'zod';

/**
 * Without `view_image`, a downloaded image comes as a resource for programs and as an image for the
 * model. Some clients would show their model both, or neither.
 */
export function fitToClient(
  reply: CallToolResult,
  server: Server,
  context: ServerContext,
): CallToolResult {
  if (!reply.content.some(({ type }) => type === 'image')) return reply;
  const content = reply.content.filter(({ type }) => type !== 'resource');
  const client = nameOf(server, context);

  // Codex passes on nothing but the structured result if there is one, and a resource as its base64.
  if (client.startsWith('codex-mcp-client')) return { content };
  return /^(?:claude|anthropic)/i.test(client) ? { ...reply, content } : reply;
}

const envelope = z.object({ [CLIENT_INFO_META_KEY]: z.object({ name: z.string() }) });

/**
 * From 2026 each request names its client. Before, only `initialize` does, which over HTTP reaches
 * another server than the call.
 */
function nameOf(server: Server, { mcpReq, http }: ServerContext): string {
  return (
    envelope.safeParse(mcpReq.envelope).data?.[CLIENT_INFO_META_KEY].name ??
    server.getClientVersion()?.name ??
    http?.req?.headers.get('user-agent') ??
    ''
  );
}
