import type { Readable, Writable } from 'node:stream';

export interface Command {
  readonly file: string;
  readonly args: readonly string[];
  readonly cwd: string;
  /** The whole environment: nothing is inherited. */
  readonly env: Readonly<Record<string, string | undefined>>;
  /** It reads from /dev/null. Some programs take a pipe for input to work on, even a closed one. */
  readonly hasNoInput?: boolean;
  /** Its stderr goes to `stdout` too, so that the two keep their order. */
  readonly joinsOutput?: boolean;
  /** Folders that the program may leave behind. Empty ones are removed once its process tree is gone. */
  readonly removeIfEmpty?: readonly string[];
  readonly bubblewrap?: InBubblewrap;
}

/** With this, `file` and `cwd` are paths as the program sees them. */
export interface InBubblewrap {
  readonly bin: string;
  /** It leaves SIGPIPE ignored, as Codex's build does, so that `yes | head` would complain. */
  readonly ignoresPipe: boolean;
  /** From `packArguments`. */
  readonly argumentsFile: string;
  /** A seccomp program. Only a sealed layout has one. */
  readonly filterFile?: string | undefined;
}

/** The kernel ends all of a sealed program's processes with their guard. */
export const isSealed = ({ bubblewrap }: Command): boolean => bubblewrap?.filterFile !== undefined;

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  /** Why the program could not be started, such as `ENOENT`. With `SANDBOX`, `stderr` says why. */
  readonly startError?: string;
  /** The end of what it wrote to stderr. */
  readonly stderr: string;
}

/** A program under a guard, which ends the program's whole process tree when it or the Bridge goes. */
export interface GuardedProcess {
  /** Writing to it after the program has gone is harmless. */
  readonly stdin: Writable;
  /** Ends even if the guard is killed. */
  readonly stdout: Readable;
  /** Once the program runs: the id of the first process of its session. Never rejects. */
  readonly leader: Promise<number | undefined>;
  /** Settles once the whole tree is gone, or the guard is. Never rejects. */
  readonly exited: Promise<Exit>;
  /** Asks the tree to end, and kills what has not after a short wait. */
  terminate(): void;
}

/** Throws if its owner has already cleaned up. */
export type Spawn = (command: Command) => GuardedProcess;
