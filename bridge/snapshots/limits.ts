const MIB = 2 ** 20;

export const SNAPSHOT_LIMITS = {
  /** A larger file is left out. */
  maxFileBytes: 16 * MIB,
  /** Past either of these two, the workdir gets no snapshot. */
  maxEntries: 200_000,
  maxTotalBytes: 1024 * MIB,
  /** A snapshot must not take the room that the task and its database need. */
  minFreeBytes: 256 * MIB,
};

export type SnapshotLimits = Readonly<typeof SNAPSHOT_LIMITS>;

export const inMib = (bytes: number): string => `${Number((bytes / MIB).toPrecision(4))} MiB`;
