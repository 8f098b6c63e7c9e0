import { Drafts } from '../drafts.js';
import type { SessionHost } from '../runtime.js';
import type { AssistantMessage, ResultMessage, Usage } from './messages.js';
import { categoryOf, commandOf } from './tools.js';

/** Turns the agent's messages into a task's events, drafts and token totals. */
export class Reporter {
  readonly drafts: Drafts;

  readonly #host: SessionHost;
  /** By reply: each block of a reply is a message of its own, and repeats the reply's figures. */
  readonly #ofTurn = new Map<string, Usage>();
  readonly #ofSubagents = new Map<string, Usage>();
  readonly #ofEndedTurns: Usage[] = [];

  constructor(host: SessionHost) {
    this.#host = host;
    this.drafts = new Drafts(host);
  }

  said({ message, parent_tool_use_id: isSubagent }: AssistantMessage): void {
    for (const block of message.content) {
      if (block?.type === 'tool_use') this.#called(block.name, block.id, block.input);
      if (block?.type === 'text' && block.text && !isSubagent) {
        this.drafts.finished(block.text);
        this.#host.event('agent.message', { text: block.text });
      }
    }
    if (message.id && message.usage) {
      (isSubagent ? this.#ofSubagents : this.#ofTurn).set(message.id, message.usage);
      this.#reportUsage();
    }
  }

  /** A reply's token counts are those at its first token. The result has the turn's final counts. */
  turnEnded({ usage }: ResultMessage): void {
    if (!usage?.output_tokens) return;
    this.#ofTurn.clear();
    this.#ofEndedTurns.push(usage);
    this.#reportUsage();
  }

  #called(tool: string, tool_use_id: string, input: Record<string, unknown>): void {
    const command = commandOf(tool, input);
    if (command !== undefined) {
      this.#host.event('command.started', { command, tool_use_id });
    } else {
      const type = categoryOf(tool) === 'file_change' ? 'file_change.started' : 'tool.started';
      this.#host.event(type, { tool, tool_use_id, input });
    }
  }

  #reportUsage(): void {
    const all = [...this.#ofEndedTurns, ...this.#ofTurn.values(), ...this.#ofSubagents.values()];
    const sum = (key: keyof Usage): number => all.reduce((total, usage) => total + usage[key], 0);
    const cached = sum('cache_read_input_tokens');
    this.#host.usage({
      input_tokens: sum('input_tokens') + sum('cache_creation_input_tokens') + cached,
      cached_input_tokens: cached,
      output_tokens: sum('output_tokens'),
    });
  }
}
