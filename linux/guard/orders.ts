import type { Command, Exit } from './guarded-process.js';

/**
 * The guard's descriptors 0 to 2 are its program's. On this one it reads its orders, one JSON line,
 * and writes `Started` and its report, a line each. End of input, whether the Bridge chose it or died, ends the tree.
 * The next descriptor is the `DescriptorBox` of its lease, which it only has to keep open.
 */
export const CONTROL_FD = 3;

export interface Orders {
  readonly command: Command;
  readonly marker: MarkerFile | undefined;
}

/** A file that exists while the process tree may be running. It is left only if the guard is killed. */
export interface MarkerFile {
  readonly path: string;
  readonly content: string;
}

export interface Started {
  /** The id of the first process of the program's session. */
  readonly leader: number;
}

/** Written only once the tree is gone, so receiving it proves that. */
export type Report = Omit<Exit, 'stderr'>;
