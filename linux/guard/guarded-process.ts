import type { Readable, Writable } from 'node:stream';

export interface Command {
  readonly file: string;
  readonly args: readonly string[];
  readonly cwd: string;
  /** The whole environment: nothing is inherited. */
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Its stderr goes to `stdout` too, so that the two keep their order. */
  readonly joinsOutput?: boolean;
  /** Folders that the program may leave behind. Empty ones are removed once its process tree is gone. */
  readonly removeIfEmpty?: readonly string[];
}

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  /** Why the program could not be started, such as `ENOENT`. */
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
  /** Settles once the whole tree is gone, or the guard is. Never rejects. */
  readonly exited: Promise<Exit>;
  /** Asks the tree to end, and kills what has not after a short wait. */
  terminate(): void;
}

/** Throws if its owner has already cleaned up. */
export type Spawn = (command: Command) => GuardedProcess;
