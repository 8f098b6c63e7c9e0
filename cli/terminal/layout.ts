import stringWidth from 'string-width';
import { harmlessLine, harmlessText } from '../../wire/harmless.js';

export type Field = readonly [label: string, value: string | null | undefined];

/** Rows in aligned columns. Each cell stays on its line. */
export function table(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(harmlessLine));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? '')), 0),
  );
  return cells
    .map((row) => row.map((cell, column) => pad(cell, widths[column] ?? 0)))
    .map((row) => row.join('  ').trimEnd())
    .join('\n');
}

/** A label and its value on each line. Empty values are left out. */
export function fields(all: readonly Field[]): string {
  const width = Math.max(...all.map(([label, value]) => (value ? label.length : 0))) + 2;
  return all
    .flatMap(([label, value]) => (value ? labelled(label.padEnd(width), value) : []))
    .join('\n');
}

/** Text after a label. Its further lines are indented, so that none looks like our own output. */
export const labelled = (label: string, text: string): string =>
  harmlessLine(label) +
  harmlessText(text.replace(/\r?\n$/, '')).replaceAll('\n', `\n${' '.repeat(label.length)}`);

const pad = (cell: string, width: number): string => cell + ' '.repeat(width - stringWidth(cell));
