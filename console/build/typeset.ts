import type { Edge, State } from '../charts/chart.js';
import { ADVANCE, type Line } from '../charts/drawing.js';
import { edgeLines, reactionLines } from '../charts/labels.js';

export interface Block {
  readonly width: number;
  readonly height: number;
  readonly lines: readonly Line[];
}

export const stateText = ({ name, description = '', reactions }: State): Block =>
  typeset({ x: 10, y: 6 }, [
    { style: 'name', text: name },
    ...wrap(description).map((text) => ({ style: 'prose' as const, text })),
    ...reactionLines(reactions).map((text) => ({ style: 'code' as const, text })),
  ]);

export const edgeText = ({ triggers }: Edge): Block =>
  typeset(
    { x: 5, y: 2 },
    edgeLines(triggers).map((text) => ({ style: 'code', text })),
  );

/** As in `chart.css`. The font is monospaced, so no browser is needed to measure a line. */
const METRICS = {
  name: { size: 14, leading: 19 },
  prose: { size: 11, leading: 15 },
  code: { size: 11, leading: 14 },
};
const DESCENT = 4;

function typeset(
  padding: { x: number; y: number },
  texts: readonly Omit<Line, 'x' | 'y'>[],
): Block {
  let bottom = padding.y;
  const lines = texts.map((line) => {
    bottom += METRICS[line.style].leading;
    return { ...line, x: padding.x, y: bottom - DESCENT };
  });
  const widths = texts.map(({ style, text }) => text.length * METRICS[style].size * ADVANCE);
  return {
    width: Math.ceil(Math.max(...widths)) + 2 * padding.x,
    height: bottom + padding.y,
    lines,
  };
}

const wrap = (text: string): string[] => text.match(/\S.{0,27}(?=\s|$)|\S+/g) ?? [];
