import type { Edge, State } from './chart.js';

/** A chart with a place for everything, in pixels from its top left corner. */
export interface Drawing {
  readonly name: string;
  readonly width: number;
  readonly height: number;
  /** Outer states come first, and the root before all. */
  readonly states: readonly DrawnState[];
  readonly edges: readonly DrawnEdge[];
}

export interface DrawnState extends Pick<State, 'id' | 'description' | 'isFinal' | 'effects'> {
  readonly isInitial: boolean;
  readonly isCompound: boolean;
  readonly box: Box;
  readonly lines: readonly Line[];
}

export interface DrawnEdge extends Edge {
  readonly points: readonly Point[];
  readonly labelBox: Box;
  readonly lines: readonly Line[];
}

/** A line of text, placed by its baseline within its box. */
export interface Line extends Point {
  readonly style: 'name' | 'prose' | 'code';
  readonly text: string;
}

/** The width of a character in a monospaced font, as a share of the font's size. */
export const ADVANCE = 0.605;

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Box extends Point {
  readonly width: number;
  readonly height: number;
}
