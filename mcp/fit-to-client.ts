import {
  type CallToolResult,
  CLIENT_INFO_META_KEY,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { z } from 'zod';

/**
 * A downloaded image comes as a resource, an image and a structured result. Two clients would show
 * their model too few or too many of them.
 */
export function fitToClient(
  reply: CallToolResult,
  server: Server,
  context: ServerContext,
): CallToolResult {
  const { content, structuredContent } = reply;
  const image = content.find((block) => block.type === 'image');
  if (!image) return reply;
  const client = nameOf(server, context);

  // Codex passes on nothing but the structured result if there is one, and a resource as its base64.
  if (client.startsWith('codex-mcp-client')) {
    return { content: [{ type: 'text', text: JSON.stringify(structuredContent) }, image] };
  }
  // Claude Code shows a resource as an image if its bytes are one.
  if (client.startsWith('claude-code') && content.some(({ type }) => type === 'resource')) {
    return { ...reply, content: content.filter((block) => block !== image) };
  }
  return reply;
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
