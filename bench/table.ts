/** One line of the printed table. */
export interface Line {
  readonly work: string;
  readonly ours: string;
  readonly reference: string;
  readonly result: string;
  readonly target: string;
  readonly holds: boolean;
}

export function ratioLine(
  work: string,
  [ours, theirs]: readonly [number, number],
  { against, atMost, unit = 'ms' }: { against: string; atMost: number; unit?: string },
): Line {
  return {
    work,
    ours: amount(ours, unit),
    reference: `${amount(theirs, unit)} (${against})`,
    result: `${(ours / theirs).toFixed(atMost < 1 ? 3 : 2)}×`,
    target: `≤ ${atMost}×`,
    holds: ours / theirs <= atMost,
  };
}

/** For work that has nothing to be a multiple of. */
export function withinLine(
  work: string,
  figure: number,
  { atMost, unit = 'ms', reference = '' }: { atMost: number; unit?: string; reference?: string },
): Line {
  const ours = unit === 'bytes' ? `${figure.toLocaleString('en')} bytes` : amount(figure, unit);
  const target = `≤ ${atMost.toLocaleString('en')} ${unit}`;
  return { work, ours, reference, result: ours, target, holds: figure <= atMost };
}

export const amount = (figure: number, unit: string): string =>
  `${figure.toLocaleString('en', { minimumSignificantDigits: 3, maximumSignificantDigits: 3 })} ${unit}`;

export const HEADER = [
  markdownRow(['Row', 'Work', 'ServerFS', 'Compared with', 'Result', 'Target', 'Holds']),
  markdownRow(['---', '---', '--:', '--:', '--:', '--:', '---']),
].join('\n');

export const formatLine = (row: string, line: Line): string =>
  markdownRow([
    `\`${row}\``,
    line.work,
    line.ours,
    line.reference,
    line.result,
    line.target,
    line.holds ? 'yes' : '**no**',
  ]);

function markdownRow(cells: readonly string[]): string {
  return `| ${cells.join(' | ')} |`;
}
