import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';

/**
 * A downloaded image comes as a resource, an image and a structured result. Two clients would show
 * their model too few or too many of them. `client` is the name in `clientInfo` or `User-Agent`.
 */
export function fitToClient(reply: CallToolResult, client: string): CallToolResult {
  const { content, structuredContent } = reply;
  const image = content.find((block) => block.type === 'image');
  if (!image) return reply;

  // Codex passes on nothing but the structured result if there is one, and a resource as its base64.
  if (client.startsWith('codex-mcp-client')) {
    return { content: [{ type: 'text', text: JSON.stringify(structuredContent) }, image] };
  }
  // Claude Code shows a resource that has an image's type as an image.
  if (client.startsWith('claude-code') && content.some(isImageResource)) {
    return { ...reply, content: content.filter((block) => block !== image) };
  }
  return reply;
}

const isImageResource = (block: ContentBlock): boolean =>
  block.type === 'resource' && /^image\/(png|jpeg|gif|webp)$/.test(block.resource.mimeType ?? '');
