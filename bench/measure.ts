/** One side of a comparison. It does the work once, checks the answer, and gives its figure. */
export type Side = () => Promise<number>;

/** Ends a run between two measurements, so that no process is still writing to the fixtures. */
export const stopping = new AbortController();

interface Rounds {
  readonly warmUps: number;
  readonly rounds: number;
}

/** `--once` checks that the rows work. Its figures mean little. */
export const mode = { once: false };

const roundsOf = (asked: Rounds): Rounds => (mode.once ? { warmUps: 0, rounds: 1 } : asked);

/** The median of work that has no other side. */
export async function repeat(asked: Rounds, side: Side): Promise<number> {
  return (await alternate(asked, side, async () => 0))[0];
}

/**
 * The median of each side. They alternate, and swap order every round, so that whatever else
 * the machine does falls on both alike.
 */
export async function alternate(
  asked: Rounds,
  first: Side,
  second: Side,
): Promise<[number, number]> {
  const { warmUps, rounds } = roundsOf(asked);
  const sides = [first, second].map((run) => ({ run, figures: [] as number[] }));
  for (let round = -warmUps; round < rounds; round++) {
    for (const { run, figures } of round % 2 === 0 ? sides : sides.toReversed()) {
      stopping.signal.throwIfAborted();
      const figure = await run();
      if (round >= 0) figures.push(figure);
    }
  }
  return [percentile(sides[0]!.figures, 50), percentile(sides[1]!.figures, 50)];
}

/** A side whose figure is the milliseconds that `work` took. `check` is off the clock. */
export const timed =
  <Answer>(work: () => Promise<Answer>, check: (answer: Answer) => unknown): Side =>
  async () => {
    const start = performance.now();
    const answer = await work();
    const elapsed = performance.now() - start;
    await check(answer);
    return elapsed;
  };

export const percentile = (figures: readonly number[], rank: number): number =>
  figures.toSorted((a, b) => a - b)[Math.ceil((figures.length * rank) / 100) - 1]!;
