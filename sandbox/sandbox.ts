import type { FilterRules } from '../contract/filters.js';
import type { Mount } from '../linux/bubblewrap.js';
import type { Spawn } from '../linux/guard/guarded-process.js';
import type { EnabledRuntime } from '../runtimes/definition.js';
import type { InSandbox } from '../runtimes/runtime.js';
import type { AgentWorkdir } from '../settings/settings.js';

export type SandboxedFolder = Pick<AgentWorkdir, 'root' | 'filters' | 'reservedPaths' | 'sandbox'>;

/** What a sandbox is for. */
export interface SandboxRequest {
  readonly workdir: SandboxedFolder;
  readonly isReadOnly: boolean;
  /** What to show in place of the workdir itself, as a private copy is. */
  readonly mounts?: readonly Mount[] | undefined;
  /** The submitting server's, which apply on top of the workdir's. */
  readonly filters: FilterRules | undefined;
  readonly program:
    | { readonly runtime: EnabledRuntime; readonly resumeSessionId: string | undefined }
    /** A command line, without the words that a chat added. `name` is that of a named command. */
    | { readonly words: readonly string[]; readonly name?: string };
  /** Something that the task's reader should know. */
  warn(code: string, message: string): void;
}

/** The surroundings of one program, from before its start until its processes are gone. */
export interface Sandbox {
  /** What an adapter must know of it. Absent if the program is not confined. */
  readonly inside: InSandbox | undefined;
  /** Gives a `spawn` that starts its one program in the sandbox. */
  confine(spawn: Spawn): Spawn;
  /** Why the program was ended, if a denied file could not be kept hidden. */
  readonly breach: Error | undefined;
  /** Advice, if `output` complains of something that the sandbox keeps out. */
  explain(output: string): string | undefined;
  /** Notes that the agent keeps this session in the sandbox. */
  recordSession(storedId: string): void;
  /** Call it once the processes are gone. Never rejects. */
  close(): Promise<void>;
}

export const NO_SANDBOX: Sandbox = {
  inside: undefined,
  confine: (spawn) => spawn,
  breach: undefined,
  explain: () => undefined,
  recordSession() {},
  close: async () => {},
};
