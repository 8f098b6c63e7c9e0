import type { NamedCommand } from '../contract/commands.js';
import type { Environment } from '../contract/environment.js';
import type { FilterRules } from '../contract/filters.js';
import type { TaskLimits } from '../contract/limits.js';
import type { AgentPolicy, SandboxPolicy } from '../contract/policy.js';
import type { ValuesOf } from '../contract/settings/setting.js';
import type { EnabledRuntime } from '../runtimes/definition.js';
import type { BRIDGE } from './table/bridge.js';
import type { FILE_LIMITS } from './table/server.js';
import type { WORKDIR } from './table/workdirs.js';

/** A folder and the rules on which of its paths may be seen. Confined file access needs nothing else. */
export interface Folder {
  readonly alias: string;
  /** Absolute, with symbolic links resolved. Never shown to a client. */
  readonly root: string;
  readonly filters: FilterRules;
  /** Paths below `root` that nothing may reach, such as the state folder. Relative, normalised. */
  readonly reservedPaths: readonly string[];
  /** For a private copy: the folders that its repositories may read objects from. */
  readonly lenders?: readonly string[];
}

/** A workdir as the Bridge knows it. */
export interface AgentWorkdir extends Folder, AgentPolicy {
  readonly slot: number;
  readonly readOnly: boolean;
  readonly commands: ReadonlyMap<string, NamedCommand>;
  readonly sandbox: SandboxPolicy;
  readonly setUpCommand?: readonly string[] | undefined;
  readonly allowsUnattended?: boolean;
}

/** A workdir as the MCP server knows it. */
export interface Workdir extends AgentWorkdir, ValuesOf<typeof WORKDIR> {
  readonly description: string | null;
}

export type FileLimits = ValuesOf<typeof FILE_LIMITS>;

/** A set of tools that the server lists together, beside the file tools that it always lists. */
export type ToolGroup =
  | 'binary'
  | 'extraFiles'
  | 'git'
  | 'gitCommit'
  | 'gitPush'
  | 'agents'
  | 'commands'
  | 'taskHistory'
  | 'copies'
  | 'cards';

/** What a Bridge keeps only on request: private copies, and each prompt, redacted. */
export type BridgeFeature = 'copies' | 'titles';

export interface HistorySettings {
  readonly dir: string;
  readonly maxBytes: number;
  readonly retentionMs: number;
}

/** How the owner can approve without a shell on the server. */
export interface OwnersWays {
  /** The console's public address. */
  readonly consoleUrl?: string | undefined;
  /** Whether a press on a card counts as the owner's. */
  readonly hasCards?: boolean;
}

export interface ServerSettings {
  readonly ownersWays: OwnersWays;
  readonly history: HistorySettings;
  /** In slot order. */
  readonly workdirs: readonly Workdir[];
  readonly limits: FileLimits;
  readonly toolGroups: ReadonlySet<ToolGroup>;
  /** Where the sidecar listens. Absent when file ingress is off. */
  readonly fileIngress: { readonly url: string; readonly timeoutMs: number } | undefined;
  /** It may not exist yet. */
  readonly stateDir: string;
}

export interface JevSettings {
  readonly apiKey: string;
  readonly baseUrl: string;
}

export interface BridgeSettings extends ValuesOf<typeof BRIDGE> {
  readonly stateDir: string;
  readonly socketPath: string;
  /** The `--env-file` and the `--config`. */
  readonly settingsFiles: readonly string[];
  readonly bwrapBin: string | undefined;
  readonly workdirs: readonly AgentWorkdir[];
  readonly limits: TaskLimits;
  readonly history: HistorySettings;
  readonly features: ReadonlySet<BridgeFeature>;
  /** The enabled ones, by name. */
  readonly runtimes: Readonly<Record<string, EnabledRuntime>>;
  readonly jev: JevSettings | undefined;
  readonly ownersWays?: OwnersWays;
  /** The Bridge's own environment, without ServerFS's and the tunnel's secrets. */
  readonly agentEnv: Environment;
}
