import type { Spawn } from './guarded-process.js';
import { type Guard, type LeaseToHold, startGuard, type WaitingGuard } from './start-guard.js';

/** Owns the one guarded process of a task or a discovery, so that its owner can always end it. */
export interface ProcessScope {
  readonly spawn: Spawn;
  /**
   * Ends the tree and refuses any later `spawn`. Resolves with true once the tree is proven gone,
   * or with false if the guard was killed before it could tell. Safe to call twice.
   */
  end(): Promise<boolean>;
}

export function createProcessScope(
  lease?: LeaseToHold,
  takeGuard: () => WaitingGuard = startGuard,
): ProcessScope {
  let guard: Guard | undefined;
  let isEnded = false;
  return {
    spawn(command) {
      if (isEnded || guard) throw new Error('this scope has ended, or already has its process');
      guard = takeGuard().run(command, lease);
      return guard;
    },
    async end() {
      isEnded = true;
      guard?.terminate();
      return guard?.isTreeGone ?? true;
    },
  };
}
