import { EventEmitter } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import type { Environment } from '../../contract/environment.js';
import type { Exit, GuardedProcess } from '../../linux/guard/guarded-process.js';

export interface SdkSpawnOptions {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Environment;
}

/** A guarded process in the shape of a `ChildProcess`, which is what the SDKs expect. */
export class SdkProcess extends EventEmitter {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly exited: Promise<Exit>;
  exit: Exit | undefined;
  killed = false;
  exitCode: number | null = null;

  readonly #guarded: GuardedProcess;

  constructor(guarded: GuardedProcess) {
    super();
    this.#guarded = guarded;
    this.stdin = guarded.stdin;
    this.stdout = guarded.stdout;
    this.exited = guarded.exited.then((exit) => {
      this.exit = exit;
      // The SDKs take a process with no exit code to be alive.
      this.exitCode = exit.code ?? 1;
      this.emit('exit', this.exitCode, exit.signal);
      return exit;
    });
  }

  kill(): boolean {
    this.killed = true;
    this.#guarded.terminate();
    return true;
  }
}
