import { ServerFsError, systemCodeOf } from '../contract/errors.js';
import type { Spawn } from '../linux/guard/guarded-process.js';
import type { ProcessScope } from '../linux/guard/process-scope.js';
import { describeStartError } from '../runtimes/start-error.js';
import type { LinkedObjects } from './linked-objects.js';
import { NO_SANDBOX, type Sandbox, type SandboxRequest } from './sandbox.js';
import type { Sandboxes } from './sandboxes.js';
import { accountVariables } from './variables.js';

/** A process scope whose one program runs in a sandbox. It owns both, so its owner can always end both. */
export interface ConfinedScope {
  /** Makes the sandbox. Rejects once the scope has ended. Call it once. */
  open(): Promise<Spawn>;
  /** `NO_SANDBOX` until it is open. */
  readonly sandbox: Sandbox;
  /** Why the program was ended, if something could no longer be guarded. */
  readonly breach: Error | undefined;
  /** As `ProcessScope.end`. Safe to call twice. */
  end(): Promise<boolean>;
}

export function confineScope(
  sandboxes: Sandboxes,
  scope: ProcessScope,
  request: Omit<SandboxRequest, 'mounts'> & {
    /** They are asked for late, since a private copy is made after its task starts. */
    readonly mounts?: (() => Promise<SandboxRequest['mounts']>) | undefined;
    /** For a program that may write in a workdir. They are guarded with the sandbox off too. */
    readonly linkedObjects?: LinkedObjects | undefined;
  },
): ConfinedScope {
  const ended = new AbortController();
  let opening: Promise<Sandbox> | undefined;
  let sandbox = NO_SANDBOX;
  let breach: Error | undefined;

  function stop(reason: Error): void {
    breach ??= reason;
    void scope.end();
  }

  async function end(): Promise<boolean> {
    ended.abort();
    const isTreeGone = await scope.end();
    request.linkedObjects?.release(stop);
    await opening?.then((opened) => opened.close()).catch(() => {});
    return isTreeGone;
  }

  return {
    async open() {
      const mounts = request.mounts && (await request.mounts());
      ended.signal.throwIfAborted();
      opening = sandboxes.open({ ...request, mounts }, ended.signal);
      sandbox = await opening.catch(throwWorded);
      ended.signal.throwIfAborted();
      const spawn = sandbox.confine(scope.spawn);
      return (command) => {
        try {
          if (!ended.signal.aborted) request.linkedObjects?.guard(stop);
          return spawn({ ...command, env: { ...accountVariables(), ...command.env } });
        } catch (error) {
          return throwWorded(error);
        }
      };
    },
    get sandbox() {
      return sandbox;
    },
    get breach() {
      return breach ?? sandbox.breach;
    },
    end,
  };
}

/** A system error's own message has a path of the machine, and no advice. */
function throwWorded(error: unknown): never {
  const startError = error instanceof ServerFsError ? undefined : systemCodeOf(error);
  if (!startError?.startsWith('E')) throw error;
  const message = `The sandbox ${describeStartError({ startError, stderr: '' })}`;
  throw new ServerFsError('SANDBOX_UNAVAILABLE', message, { cause: error });
}
