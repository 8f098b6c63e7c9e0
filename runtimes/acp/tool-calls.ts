import { EventEmitter, once } from 'node:events';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { describeOutput } from '../excerpts.js';
import type { SessionHost } from '../runtime.js';
import type { AcpAgent } from './agent.js';
import { questionsIn } from './questions.js';
import {
  changesFiles,
  commandOf,
  pathsOf,
  type ToolCall,
  textOf,
  withUpdate,
} from './tool-call.js';

const DESCRIPTION_WAIT_MS = 500;

/** The tool calls that are under way. Each gives one event at its start, and one at its end. */
export class ToolCalls {
  readonly #agent: AcpAgent;
  readonly #host: SessionHost;
  readonly #open = new Map<string, ToolCall>();
  readonly #updates = new EventEmitter();
  /** The kind of event that each call started with, once it has. */
  readonly #reported = new Map<string, string>();

  constructor(agent: AcpAgent, host: SessionHost) {
    this.#agent = agent;
    this.#host = host;
  }

  /** A call as a request for permission describes it. That holds for the request alone. */
  async asked(request: ToolCallUpdate): Promise<ToolCall> {
    const id = request.toolCallId;
    const known = (): ToolCall => withUpdate(this.#open.get(id), request);
    // An agent may ask first, and say only in its next update what the call would do.
    const signal = AbortSignal.timeout(DESCRIPTION_WAIT_MS);
    while (!this.#hasInput(known()) && !signal.aborted)
      await once(this.#updates, `call ${id}`, { signal }).catch(() => {});
    const call = known();
    this.#reportStart(call);
    return call;
  }

  /** Returns true if the call has ended. */
  update(update: ToolCallUpdate): boolean {
    const id = update.toolCallId;
    const call = withUpdate(this.#open.get(id), update);
    this.#open.set(id, call);
    this.#updates.emit(`call ${id}`);
    // While a call is pending, the model may still be writing its input.
    const isDescribed = call.kind === 'execute' ? commandOf(call, this.#agent) : changesFiles(call);
    if (isDescribed || (call.status ?? 'pending') !== 'pending') this.#reportStart(call);
    if (call.status !== 'completed' && call.status !== 'failed') return false;

    const kind = this.#reported.get(id);
    const output = kind === 'command' || call.status === 'failed' ? textOf(call) : '';
    this.#host.event(`${kind}.completed`, {
      tool_use_id: id,
      status: call.status,
      ...describeOutput(output),
    });
    this.#open.delete(id);
    this.#reported.delete(id);
    return true;
  }

  #hasInput(call: ToolCall): boolean {
    if (call.kind === 'execute') return commandOf(call, this.#agent) !== undefined;
    return [Object.keys(call.rawInput), pathsOf(call), questionsIn(call) ?? []].flat().length > 0;
  }

  #reportStart(call: ToolCall): void {
    const tool_use_id = call.toolCallId;
    if (this.#reported.has(tool_use_id)) return;
    const command = commandOf(call, this.#agent);
    const kind = command !== undefined ? 'command' : changesFiles(call) ? 'file_change' : 'tool';
    this.#reported.set(tool_use_id, kind);
    const details =
      kind === 'command'
        ? { command }
        : { tool: call.name ?? call.title, files: pathsOf(call).map((path) => ({ path })) };
    this.#host.event(`${kind}.started`, { ...details, tool_use_id });
  }
}
