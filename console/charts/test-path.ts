/** A generated test path, in the terms of its chart. */
export type TestPath = readonly TestPathStep[];

export interface TestPathStep {
  readonly event: string;
  /** The states that the event led through. The machine rests in the last. */
  readonly states: readonly string[];
  /** The ids of the edges that it took. */
  readonly edges: readonly string[];
  /** Whether the happy path has such a step too. */
  readonly isUsual: boolean;
}
