import type { CallToolResult } from '@modelcontextprotocol/server';
import type { Log } from '../contract/log.js';
import { parseInput } from '../contract/parse-input.js';
import { startAudit, toPublicError } from './audit.js';
import { coerceArguments } from './coerce-arguments.js';
import { inputSchemaOf } from './describe-tool.js';
import type { Tool } from './tool.js';

/** Validates, runs and audits one call. A failure is a result too, so that the model reads it. */
export async function callTool(
  tool: Tool,
  sent: Readonly<Record<string, unknown>>,
  signal: AbortSignal,
  log: Log,
): Promise<CallToolResult> {
  const finishAudit = startAudit(log, 'tool_call');
  let args: Record<string, unknown> | undefined;
  try {
    args = parseInput(tool.input, coerceArguments(sent, inputSchemaOf(tool)));
    const { result, content } = await tool.run(args, signal);
    finishAudit({ tool: tool.name, ...tool.audit(args, result) });
    return {
      content: content ? [...content] : [{ type: 'text', text: JSON.stringify(result) }],
      structuredContent: result,
    };
  } catch (error) {
    const failure = toPublicError(error, signal, log);
    finishAudit({ tool: tool.name, ...(args && tool.audit(args)) }, failure);
    // No `structuredContent`: the 1.x client would check it against the output schema, and throw.
    const text = `Error executing tool ${tool.name}: ${failure.code}: ${failure.message}`;
    return { isError: true, content: [{ type: 'text', text }] };
  }
}
