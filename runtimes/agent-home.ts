import type { Environment } from '../contract/environment.js';

/** What an agent needs of the user's files and variables. The sandbox gives it this and no more. */
export interface AgentHome<Settings = never> {
  /** `env` has the user's variables, and `home` is their home folder. */
  folders(home: string, env: Environment): readonly AgentFolder[];
  /** The names of its own variables. Those that its settings name are passed on too. */
  variables(env: Environment): RegExp;
  /** The variables that its settings in ServerFS stand for. */
  chosenVariables?(settings: Settings): Environment;
  /** Variables that it gets only in the sandbox. */
  sandboxVariables?(home: string, env: Environment): Environment;
  /** Further files and folders that it only reads. */
  reads?(home: string, env: Environment): readonly string[];
  /** The names of its instruction files, which it also reads in the folders above the workdir. */
  readonly instructions?: readonly string[];
  /** A project's files that can make it run a program, from any folder. No task may change them. */
  readonly projectSettings: readonly string[];
  /** What its program needs of the folder that holds its `bin`, besides the usual libraries. */
  readonly besideProgram?: readonly string[];
  /** Where it may carry a bubblewrap, from a folder above its program. One name may be `*`. */
  readonly bubblewraps?: readonly string[];
  /** Variables in which its SDK names a temporary file for it. */
  readonly fileVariables?: readonly string[];
  /** Whether it runs commands in a sandbox of its own, given the content of its settings files. */
  hasOwnSandbox?(settings: readonly unknown[]): boolean;
  /** If it starts its sandbox with no shell: the names of the shells that its model can choose. */
  readonly shells?: readonly string[];
  /** How to find a stored session. By default, its id is part of a name in a `sessions` folder. */
  sessionName?(storedId: string): string;
  /** For an agent that keeps all sessions in one database: the arguments that move one. */
  readonly sessionTransfer?: {
    readonly export: readonly string[];
    readonly import: readonly string[];
  };
}

/**
 * One of the agent's own folders. In the sandbox a private folder takes its place, which lasts
 * between the tasks of one workdir. Each list names entries of the folder, and `*` is a wildcard.
 */
export interface AgentFolder {
  readonly path: string;
  /** Read-only. One that the user lacks is removed, so that no task can leave one for the next. */
  readonly settings?: readonly string[];
  /** Read-only if the user has them. Otherwise the agent may fill its own. */
  readonly extensions?: readonly string[];
  /** The keys under which its settings name a file that it reads. */
  readonly fileKeys?: readonly string[];
  /** JSON files that it must be able to write, each with its source. Every task gets a new copy. */
  readonly copies?: Readonly<Record<string, string>>;
  /** JSON files. What the agent changes in one reaches the user's. */
  readonly logins?: readonly string[];
  /** Folders that hold nothing but a login. It gets the user's own. */
  readonly loginFolders?: readonly string[];
  readonly sessions?: string;
  /** The path in here of its notes on the project at `root`. Every task gets a copy of the user's. */
  notesOn?(root: string): string;
}
