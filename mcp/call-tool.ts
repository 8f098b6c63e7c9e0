import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import type { Log } from '../contract/log.js';
import type { Caller } from '../contract/oauth.js';
import { parseInput } from '../contract/parse-input.js';
import { startAudit, toPublicError } from './audit.js';
import { coerceArguments } from './coerce-arguments.js';
import { IgnoredArguments } from './ignored-arguments.js';
import { shortFieldsFirst } from './reply-size.js';
import type { Tool, ToolReply } from './tool.js';

/** Validates, runs and audits one call. A failure is a result too, so that the model reads it. */
export async function callTool(
  tool: Tool,
  sent: Readonly<Record<string, unknown>>,
  signal: AbortSignal,
  log: Log,
  caller?: Caller,
): Promise<CallToolResult> {
  const finishAudit = startAudit(log, 'tool_call');
  const ignored = new IgnoredArguments();
  let args: Record<string, unknown> | undefined;
  try {
    args = parseInput(tool.input, coerceArguments(sent, tool, ignored));
    const reply = await tool.run(args, signal, caller);
    finishAudit({ tool: tool.name, ...tool.audit(args, reply.result) });
    return toResult(reply, ignored.fields());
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
