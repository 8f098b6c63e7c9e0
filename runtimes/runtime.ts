import type { Environment } from '../contract/environment.js';
import type { ModelEntry } from '../contract/models.js';
import type { Answer, Approval, ApprovalResolution, Question } from '../contract/requests.js';
import type { Capabilities, ModelDiscovery, Profile } from '../contract/runtimes.js';
import type { TokenUsage } from '../contract/tasks.js';
import type { Exit, Spawn } from '../linux/guard/guarded-process.js';

/** An enabled runtime: its adapter, and what its definition says about it. */
export interface Runtime extends Adapter {
  readonly name: string;
  readonly capabilities: Capabilities;
}

/**
 * Translates between ServerFS and one provider. An adapter decides nothing about a task's
 * lifecycle: deadlines, queueing, masking, size limits and ending the process are up to its caller.
 */
export interface Adapter {
  /** Never starts a session. Rejects only if `askVersion` does. */
  probe(askVersion: AskVersion): Promise<Probe>;
  /** It cannot keep its provider from writing, so only the sandbox can enforce a review. */
  readonly needsSandboxToReview?: true;
  /** Its approvals of the category `other` may be calls to any of its MCP servers. */
  readonly hidesMcpCalls?: true;
  /**
   * Throws `AGENT_EFFORT_NOT_SUPPORTED` for an effort that is known not to reach the model. A
   * runtime without this has no effort. What only the provider can tell, the session checks.
   */
  assertEffort?(effort: string, model: string | undefined): void;
  startSession(task: SessionTask, host: SessionHost): Session;
  readonly discovery: Discovery;
}

/** Runs a program with `--version`. Rejects with `BRIDGE_CLOSED` if the Bridge is shutting down. */
export type AskVersion = (question: VersionQuestion) => Promise<VersionAnswer>;

export interface VersionQuestion {
  readonly file: string;
  readonly env: Environment;
  readonly timeoutMs: number;
}

/** An error says why the program's sandbox could not be made. */
export type VersionAnswer =
  { readonly exit: Exit; readonly output: string } | Error | 'failed' | 'timedOut';

export type Probe =
  | { readonly available: true; readonly version: string }
  | {
      readonly available: false;
      /** The CLI or the SDK is not installed, or is too old, so no task could start. */
      readonly missing: boolean;
      /** The cause and the remedy, in one line with no host path. */
      readonly detail: string;
    };

export interface SessionTask {
  readonly prompt: string;
  /** Absolute. */
  readonly cwd: string;
  readonly profile: Profile;
  readonly model: string | undefined;
  /** For this task only, like the model. */
  readonly effort?: string | undefined;
  readonly resumeSessionId: string | undefined;
  /** Absent if the sandbox is off. */
  readonly sandbox?: InSandbox | undefined;
  /** Where the server itself finds the task's folder. In a private copy, that is not `cwd`. */
  readonly cwdOnHost?: string;
}

/** What an adapter must know of the sandbox that its provider runs in. */
export interface InSandbox {
  /** Whether the provider's own sandbox can start in there. */
  readonly canNest: boolean;
  /** What the provider should keep from its commands, where it can. */
  readonly loginFiles: readonly string[];
  readonly loginVariables: readonly string[];
  /** A script for bash and zsh, which keeps a command from all of those that it can. */
  readonly shellStart: string;
  /** Those in the user's settings for the provider. A local one runs in the sandbox. */
  readonly mcpServers: readonly { readonly name: string; readonly isLocal: boolean }[];
}

/** What a session reports to and asks of its task. Paths in payloads stay as the provider gave them. */
export interface SessionHost {
  /** Starts the provider's one process. */
  readonly spawn: Spawn;
  /** The provider has taken the prompt. Call it once, before any request. */
  started(ids: { readonly sessionId: string }): void;
  event(type: string, payload: Readonly<Record<string, unknown>>): void;
  /** Puts a warning in the task's view and events. `code` is a fixed snake_case name. */
  warn(code: string, message: string): void;
  /** A sign of life that is not worth an event, such as a streamed token. */
  heartbeat(): void;
  /** The agent's newest message so far, which a task that does not succeed keeps. */
  draft(text: string): void;
  /** This task's totals so far. */
  usage(totals: TokenUsage): void;
  /**
   * Both may be called while another request is open. Abort `withdrawn` when the provider takes
   * the request back. They resolve with `undefined` if no answer will come: refuse the provider.
   */
  approve(approval: Approval, withdrawn: AbortSignal): Promise<ApprovalResolution | undefined>;
  ask(
    questions: readonly Question[],
    withdrawn: AbortSignal,
  ): Promise<readonly Answer[] | undefined>;
}

export interface Session {
  /** The final answer. Rejects with a `ServerFsError`, also when the process goes away. */
  readonly result: Promise<string>;
  /** Adds a message to the running turn. */
  steer(message: string): Promise<void>;
  /**
   * Asks the provider to stop whatever still runs and to tidy up. Called once at every ending,
   * at any moment after `startSession`. The process tree is ended afterwards in any case.
   */
  close(): Promise<void>;
}

export type Discovery =
  | { readonly scope: 'unsupported'; readonly source: string }
  | {
      readonly scope: Exclude<ModelDiscovery, 'unsupported'>;
      readonly source: string;
      /** For connecting and listing together. */
      readonly timeoutMs: number;
      readonly open: (spawn: Spawn) => CatalogSession;
    };

/** A provider process that is never given a prompt. */
export interface CatalogSession {
  connect(): Promise<void>;
  list(): Promise<ModelList>;
  /** Called once at every ending, even while `connect` or `list` is pending. */
  disconnect(): Promise<void>;
}

export interface ModelList {
  /** Only the contract's fields, and few and small enough for one reply. */
  readonly models: readonly ModelEntry[];
  readonly truncated: boolean;
}
