import {
  type CallToolResult,
  CLIENT_INFO_META_KEY,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { z } from 'zod';
import { MAX_WAIT_SECONDS, SAFE_WAIT_SECONDS } from '../contract/limits.js';

type Arguments = Readonly<Record<string, unknown>>;

/** claude.ai, as it names itself in a handshake and in a header. */
const PATIENT_CLIENT = /^(?:Anthropic\/ClaudeAI|Claude-User)$/;

/**
 * A client that gives up on a call never learns the id of the task that it started. ChatGPT, the
 * desktop apps and the MCP SDKs do so after a minute, so only claude.ai waits longer.
 */
export function fitWait(sent: Arguments, server: Server, context: ServerContext): Arguments {
  // A model may send a number as text. A wait that no client may have is left to be refused.
  const asked = Number(sent.wait_seconds);
  const isLong = asked > SAFE_WAIT_SECONDS && asked <= MAX_WAIT_SECONDS;
  if (!isLong || PATIENT_CLIENT.test(nameOf(server, context))) return sent;
  return { ...sent, wait_seconds: SAFE_WAIT_SECONDS };
}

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
