import type { Edge, State } from '../charts/chart.js';
import type { Line } from '../charts/drawing.js';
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

/** The build has no browser to measure text. These sizes fit the fonts and sizes in `chart.css`. */
const METRICS = {
  name: { advance: 8.5, leading: 19 },
  prose: { advance: 5.9, leading: 15 },
  code: { advance: 6.7, leading: 14 },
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
  const widths = texts.map(({ style, text }) => text.length * METRICS[style].advance);
  return {
    width: Math.ceil(Math.max(...widths)) + 2 * padding.x,
    height: bottom + padding.y,
    lines,
  };
}

const wrap = (text: string): string[] => text.match(/\S.{0,27}(?=\s|$)|\S+/g) ?? [];
