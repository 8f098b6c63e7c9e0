/** How long each step that waits on something outside may take, in milliseconds. */
export const DEADLINES = {
  snapshotLimit: 60_000,
  copyLimit: 600_000,
  /** For the owner's set-up command, with the snapshot after it. */
  setUpLimit: 1_800_000,
  /** Longer than the two above together, so that the copy actor can name the step that was slow. */
  enterLimit: 2_410_000,
  leaveLimit: 60_000,
  /** A copy actor is sent its order at once. */
  orderLimit: 1000,
  /** Longer than an undo actor can last. */
  applyLimit: 620_000,
  launchLimit: 120_000,
  adviceLimit: 20_000,
  /** A provider has this long to stop by itself. */
  closeLimit: 10_000,
  disconnectLimit: 3000,
  /** The guard has this long to prove that the process tree is gone. */
  killLimit: 10_000,
  recordLimit: 5000,
  retryDelay: 2000,
  /** A queued task whose folder is busy gets another turn after this long. */
  turnDelay: 1000,
  undoLimit: 600_000,
  /** An undo that is writing when the Bridge stops has this long to finish. */
  finishLimit: 60_000,
  /** Then it has this long to finish the one file that it is writing. */
  stopLimit: 10_000,
  recoveryLimit: 15_000,
  /** Longer than the slowest cleanup: close, kill and snapshot. */
  drainLimit: 85_000,
  /** To start the Bridge in this process, or to connect to its owner. */
  attachLimit: 60_000,
  attachDelay: 50,
  /** Longer than a hosted Bridge may take to drain and to close its socket. */
  releaseLimit: 120_000,
};

/** A timer set for longer than this, 24.8 days, would fire at once. */
export const LONGEST_DELAY = 2 ** 31 - 1;
