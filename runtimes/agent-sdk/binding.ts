import type { UUID } from 'node:crypto';
import type { Environment } from '../../contract/environment.js';
import type { Provider } from '../provider.js';
import type { ModelList, SessionTask } from '../runtime.js';
import type { SdkProcess, SdkSpawnOptions } from './sdk-process.js';

/** All that differs between Claude's SDK and Qoder's. The types below are what the two share. */
export interface Binding<Sdk, Query extends SdkQuery> {
  readonly provider: Provider;
  readonly sdkPackage: string;
  /** The field of the `init` message that has the CLI's version. */
  readonly versionField: string;
  readonly catalog: {
    readonly scope: 'runtime_catalog' | 'current_account';
    readonly source: string;
  };
  readonly assertEffort: (effort: string) => void;
  load(): Promise<Sdk>;
  /** Adds the vendor's own options, and starts the query. `task` is absent in a discovery. */
  query(sdk: Sdk, launch: Launch, task?: SessionTask): Query | Promise<Query>;
  listModels(query: Query): Promise<ModelList>;
  /** Runs before the prompt is sent. Rejects if the CLI would not pass the effort on as it is. */
  confirmEffort?(query: Query, effort: string): Promise<void>;
  /** For a CLI that would read the file that `@path` names, even in a message marked as verbatim. */
  escapeMentions?(text: string): string;
  /** For a CLI whose replies name the model that wrote them. */
  isOtherModel?(asked: string, answered: string): boolean;
}

export interface Launch {
  readonly prompt: AsyncIterable<UserMessage>;
  readonly executable: string;
  readonly spawn: (options: SdkSpawnOptions) => SdkProcess;
  /** Ends the CLI, and makes this the reason. */
  readonly fail: (error: Error) => void;
  readonly options: SharedOptions & { readonly env: Environment };
}

export interface SharedOptions {
  readonly cwd: string;
  readonly settingSources: ('user' | 'project' | 'local')[];
  readonly model?: string;
  readonly resume?: string;
  readonly forkSession?: boolean;
  readonly persistSession?: boolean;
  readonly includePartialMessages?: boolean;
  readonly includeHookEvents?: boolean;
  readonly tools?: string[];
  readonly permissionMode?: 'default';
  readonly strictMcpConfig?: boolean;
  readonly canUseTool?: CanUseTool;
}

export interface SdkQuery extends AsyncIterable<unknown> {
  initializationResult(): Promise<unknown>;
  interrupt(): Promise<unknown>;
  close(): void | Promise<void>;
}

export interface UserMessage {
  readonly type: 'user';
  readonly message: { role: 'user'; content: { type: 'text'; text: string }[] };
  readonly parent_tool_use_id: null;
  readonly uuid: UUID;
  /** Takes the text as it is, with no slash command or `@file` in it. */
  readonly client_composed?: true;
}

export type CanUseTool = (
  tool: string,
  input: Record<string, unknown>,
  context: { readonly signal: AbortSignal },
) => Promise<Permission>;

export type Permission =
  | {
      readonly behavior: 'allow';
      readonly updatedInput: Record<string, unknown>;
      readonly updatedPermissions?: SessionGrant[];
    }
  | { readonly behavior: 'deny'; readonly message: string; readonly interrupt?: boolean };

export interface SessionGrant {
  readonly type: 'addRules';
  readonly behavior: 'allow';
  readonly destination: 'session';
  readonly rules: Rule[];
}

export interface Rule {
  readonly toolName: string;
  readonly ruleContent?: string;
}
