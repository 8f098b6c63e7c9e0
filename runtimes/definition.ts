import type { Environment } from '../contract/environment.js';
import type { Capabilities } from '../contract/runtimes.js';
import type { Setting } from '../contract/settings/setting.js';
import type { AgentHome } from './agent-home.js';
import type { LiveFacts } from './live-facts.js';
import type { Provider } from './provider.js';
import type { Adapter } from './runtime.js';

/**
 * All that the rest of ServerFS knows about a runtime. Every server loads every definition, so it
 * loads its adapter with `import()`, when that is needed.
 */
export interface RuntimeDefinition<Settings extends RuntimeSettings = RuntimeSettings> {
  /** What a user writes in `--agents`, and a chat in `runtime`. */
  readonly name: string;
  readonly provider: Provider;
  /** The executable to look for on the `PATH`, unless a setting names another. */
  readonly command: string;
  /** Jev's choices list it even where it is not enabled. A new runtime leaves this out. */
  readonly isAlwaysListed?: true;
  readonly capabilities: Capabilities;
  /** Tells Jev which tasks to recommend this runtime for. */
  readonly routingHint: string;
  /**
   * The names of the files and folders from which the agent reads its settings, hooks or
   * instructions. `accept_edits` covers no path that has one of them in it, for any runtime.
   */
  readonly ownFiles?: readonly string[];
  readonly home: AgentHome<Settings>;
  readonly live: LiveFacts;
  /** Its own settings. Those of `RuntimeSettings` need no row. */
  readonly settings?: RuntimeSettingTable;
  loadAdapter(settings: Settings, env: Environment): Promise<Adapter>;
}

export const ALL_CAPABILITIES: Capabilities = {
  persistent_session: true,
  live_steer: true,
  interactive_approval: true,
  interactive_question: true,
  in_flight_recovery: 'session-resume',
  model_override: true,
};

/** The `routingHint` of a runtime that Jev should recommend only on request. */
export const whenAskedFor = (title: string): string =>
  `The prompt asks for ${title}, or needs one of its own features.`;

/** The settings that every runtime has. */
export interface RuntimeSettings {
  /** A path, or a name to find on the agents' `PATH`. */
  readonly bin: string;
  readonly probeTimeoutMs: number;
  /** How long a running agent may stay silent. Absent: until the task's deadline. */
  readonly idleTimeoutMs: number | undefined;
}

/** The values of a runtime's settings, with the definition that they were read for. */
export interface EnabledRuntime extends RuntimeSettings {
  readonly definition: RuntimeDefinition;
}

/** A row of a runtime's own settings. */
export interface RuntimeSetting extends Setting {
  /** The value must name a folder that exists, and the runtime is given its real path. */
  readonly isFolder?: boolean;
}

export type RuntimeSettingTable = Readonly<Record<string, RuntimeSetting>>;
