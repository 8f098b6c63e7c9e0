const MIB = 2 ** 20;

export const SNAPSHOT_LIMITS = {
  /** A larger file is left out. */
  maxFileBytes: 16 * MIB,
  /** Past this, the largest folders are left out. */
  maxEntries: 250_000,
  /** Past this, the largest files are left out. */
  maxTotalBytes: 1024 * MIB,
  /** A snapshot must not take the room that the task and its database need. */
  minFreeBytes: 256 * MIB,
  /** What is not reached by then is left out, so that the rest is ready within the deadline. */
  maxMs: 45_000,
  /** An ignored folder with more entries is not looked into. */
  maxIgnoredEntries: 2000,
  /** The same for a denied folder. */
  maxDeniedEntries: 20_000,
};

export type SnapshotLimits = Readonly<typeof SNAPSHOT_LIMITS>;

export const inMib = (bytes: number): string => `${Number((bytes / MIB).toPrecision(4))} MiB`;
