import type { ContentBlock } from '@modelcontextprotocol/server';
import type { z } from 'zod';
import type { Bridge } from '../contract/bridge.js';
import type { ErrorCode } from '../contract/errors.js';
import type { Log, LogFields } from '../contract/log.js';
import type { Caller, Scope } from '../contract/oauth.js';
import type { ServerSettings } from '../settings/settings.js';

/** All that a tool is made from. */
export interface ToolContext extends ServerSettings {
  readonly log: Log;
  readonly bridge: Bridge | undefined;
}

export type MakeTool = (context: ToolContext) => Tool;

export interface Hints {
  readonly readOnly: boolean;
  readonly destructive: boolean;
  readonly idempotent: boolean;
  readonly openWorld: boolean;
}

export const READS: Hints = {
  readOnly: true,
  destructive: false,
  idempotent: true,
  openWorld: false,
};

export interface ToolReply<Result> {
  readonly result: Result;
  /** Sent instead of the usual text block, which holds `result` as JSON. */
  readonly content?: readonly ContentBlock[];
  /** For a card. A host keeps it from the model. */
  readonly meta?: Readonly<Record<string, unknown>>;
}

/** One entry of the tool table. Validation, JSON Schema, audit and the reference come from it. */
export interface Tool<
  Input extends z.ZodObject = z.ZodObject,
  Output extends z.ZodObject = z.ZodObject,
> {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly hints: Hints;
  /** An OAuth token needs any one of these. Left out, the tool takes its group's scope. */
  readonly scopes?: readonly Scope[];
  /** An argument that has another group's power needs that group's scope too. */
  readonly argumentScopes?: Readonly<Record<string, Scope>>;
  readonly input: Input;
  /** Arguments that keep work out of the workdir. Where `input` lacks one, it is refused, not ignored. */
  readonly needExtras?: readonly string[];
  readonly output: Output;
  readonly meta?: Readonly<Record<string, unknown>>;
  /** Its reply can be far larger than a page, so it waits until there is room. */
  readonly isDownload?: true;
  /** For a tool whose lists a setting may make very long, and which has a code for that. */
  readonly listLimit?: { readonly items: number; readonly code: ErrorCode };
  /** Throws a `ServerFsError` to fail the call. `signal` aborts when the client gives up. */
  run(
    args: z.output<Input>,
    signal: AbortSignal,
    caller?: Caller,
  ): ToolReply<z.output<Output>> | Promise<ToolReply<z.output<Output>>>;
  /** The call's own fields in its audit record, never content. `result` is absent on failure. */
  audit(args: z.output<Input>, result?: z.output<Output>): LogFields;
}

/** A tool as the table holds it. */
export interface ScopedTool extends Tool {
  readonly scopes: readonly Scope[];
}

/** A named command runs as a task, so either grant may follow and cancel one. */
export const AGENTS_OR_COMMANDS: readonly Scope[] = ['agents', 'commands'];

/** Infers the handler's types from the schemas, then widens them so that all tools fit in one table. */
export const defineTool = <Input extends z.ZodObject, Output extends z.ZodObject>(
  tool: Tool<Input, Output>,
): Tool => tool;
