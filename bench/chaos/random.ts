import { createHash } from 'node:crypto';

export type Random = ReturnType<typeof createRandom>;

/** The same labels give the same draws, whatever any other stream has drawn. */
export function createRandom(...labels: number[]) {
  let count = 0;
  const below = (limit: number) =>
    createHash('sha256').update(`${labels.join()} ${count++}`).digest().readUInt32BE() % limit;
  return {
    below,
    oneIn: (odds: number) => below(odds) === 0,
    pick: <T>(choices: readonly T[]) => choices[below(choices.length)]!,
    shuffle: <T>(items: readonly T[]) =>
      items
        .map((item) => ({ item, rank: below(2 ** 32) }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
