import { z } from 'zod';
import { describeOutput } from '../excerpts.js';
import type { SessionHost } from '../runtime.js';
import type { ToolResult } from './messages.js';
import { categoryOf, commandOf } from './tools.js';

/** The CLI gives the exit code of a failed command only in the text that the model reads. */
const EXIT_CODE = /^Exit code (\d+)\n?/;

/** For an exit code such as grep's 1, the CLI reports no error, and gives its meaning instead. */
const exitedWithZero = z.object({
  interrupted: z.literal(false),
  returnCodeInterpretation: z.undefined().optional(),
  backgroundTaskId: z.undefined().optional(),
});

/** Reports each tool call, the end of each command, and any other call that fails. */
export class ToolEvents {
  readonly #host: SessionHost;
  readonly #running = new Map<string, { tool: string; command: string | undefined }>();

  constructor(host: SessionHost) {
    this.#host = host;
  }

  called(tool: string, tool_use_id: string, input: Record<string, unknown>): void {
    const command = commandOf(tool, input);
    this.#running.set(tool_use_id, { tool, command });
    if (command !== undefined) {
      this.#host.event('command.started', { command, tool_use_id });
    } else {
      const type = categoryOf(tool) === 'file_change' ? 'file_change.started' : 'tool.started';
      this.#host.event(type, { tool, tool_use_id, input });
    }
  }

  returned({ tool_use_id, is_error, content }: ToolResult, details: unknown): void {
    const call = this.#running.get(tool_use_id);
    this.#running.delete(tool_use_id);
    if (call?.command !== undefined) {
      const code = is_error ? EXIT_CODE.exec(content) : null;
      this.#host.event('command.completed', {
        command: call.command,
        tool_use_id,
        status: is_error ? 'failed' : 'completed',
        ...(code && { exit_code: Number(code[1]) }),
        ...(!is_error && exitedWithZero.safeParse(details).success && { exit_code: 0 }),
        ...describeOutput(content.slice(code?.[0].length)),
      });
    } else if (call && is_error) {
      this.#host.event('tool.failed', { tool: call.tool, tool_use_id, ...describeOutput(content) });
    }
  }
}
