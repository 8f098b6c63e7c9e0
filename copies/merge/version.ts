import type { Entry } from '../../history/tree.js';

/** A file or a link, as one side of a merge has it. */
export type Version = Entry;

/** The files and links of one side, by their paths in the workdir. */
export type Side = ReadonlyMap<string, Version>;

export interface Sides {
  /** The copy as it started, or as it was last applied. */
  readonly base: Side;
  readonly workdir: Side;
  readonly task: Side;
}

export interface Conflict {
  readonly path: string;
  readonly cause: string;
  /** The places that conflict, between git's markers. */
  readonly lines?: string;
  /** One side has a folder at the path. */
  readonly hasFolder?: boolean;
  /** The task's side cannot be had, so the path stays as it is. */
  readonly isUnread?: boolean;
  /** What stands at the path if that side wins. Undefined is no file. */
  readonly workdir?: Version | undefined;
  readonly task?: Version | undefined;
}

export const asVersion = (entry: Entry | undefined): Version | undefined =>
  entry?.kind === 'file' || entry?.kind === 'link' ? entry : undefined;

export const hasSameContent = (a: Version | undefined, b: Version | undefined): boolean =>
  a && b ? a.kind === b.kind && a.hash !== undefined && a.hash === b.hash : a === b;

export const isSame = (a: Version | undefined, b: Version | undefined): boolean =>
  a === b || (hasSameContent(a, b) && a?.mode === b?.mode);

/** The workdir's mode, with each bit that the task changed. */
export function mergeModes(base: number, workdir: number, task: number): number {
  const changed = base ^ task;
  return (workdir & ~changed) | (task & changed);
}
