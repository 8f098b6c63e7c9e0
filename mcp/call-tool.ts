import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import type { Log } from '../contract/log.js';
import type { Caller } from '../contract/oauth.js';
import { parseInput } from '../contract/parse-input.js';
import { startAudit, toPublicError } from './audit.js';
import { coerceArguments } from './coerce-arguments.js';
import { IgnoredArguments } from './ignored-arguments.js';
import type { ReserveReply } from './reply-memory.js';
import { shortFieldsFirst } from './reply-size.js';
import type { Tool, ToolReply } from './tool.js';

/** Validates, runs and audits one call. A failure is a result too, so that the model reads it. */
export async function callTool(
  tool: Tool,
  sent: Readonly<Record<string, unknown>>,
  signal: AbortSignal,
  log: Log,
  reserve?: ReserveReply,
  caller?: Caller,
): Promise<CallToolResult> {
  const finishAudit = startAudit(log, 'tool_call');
  const ignored = new IgnoredArguments();
  let args: Record<string, unknown> | undefined;
  try {
    args = parseInput(tool.input, coerceArguments(sent, tool, ignored));
    // Only reads wait for reply memory. Other tools have short replies, and cancelling a task must
    // work however busy the server is.
    const room = tool.hints.readOnly ? await reserve?.(tool.maxReplyBytes) : undefined;
    if (room) signal.throwIfAborted();
    const reply = await tool.run(args, signal, caller);
    finishAudit({ tool: tool.name, ...tool.audit(args, reply.result) });
    const result = toResult(reply, ignored.fields());
    room?.resize(result.content.reduce((sum, block) => sum + sizeOf(block), 0));
    return result;
  } catch (error) {
    const failure = toPublicError(error, signal, log);
    finishAudit({ tool: tool.name, ...(args && tool.audit(args)) }, failure);
    // No `structuredContent`: the 1.x client would check it against the output schema, and throw.
    const lines = [`Error executing tool ${tool.name}: ${failure.code}: ${failure.message}`];
    const notes = ignored.fields();
    if (notes) lines.push(JSON.stringify(notes));
    return { isError: true, content: [{ type: 'text', text: lines.join('\n') }] };
  }
}

/** `notes` come first, so that they survive a client that shows only the start of a long result. */
function toResult(
  { result, content = [], meta }: ToolReply<Record<string, unknown>>,
  notes: Record<string, unknown> | undefined,
): CallToolResult {
  const structuredContent = { ...notes, ...shortFieldsFirst(result) };
  // claude.ai rejects a result that is only a blob.
  const text = content.some(({ type }) => type === 'text') ? notes : structuredContent;
  return {
    content: text ? [...content, asText(text)] : [...content],
    structuredContent,
    ...(meta && { _meta: meta }),
  };
}

const asText = (value: object): ContentBlock => ({ type: 'text', text: JSON.stringify(value) });

/** A text block is sent twice, since the structured result has the same in it. */
function sizeOf(block: ContentBlock): number {
  if (block.type === 'text') return 2 * block.text.length;
  if (block.type === 'image') return block.data.length;
  return block.type === 'resource' && 'blob' in block.resource ? block.resource.blob.length : 0;
}
