import { readFileSync } from 'node:fs';
import elk from 'elkjs';
import { describe, expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { toElkGraph } from '../../../console/build/elk-graph.js';
import { toDrawing } from '../../../console/build/to-drawing.js';
import { createChart } from '../../../console/charts/create-chart.js';
import type { Box, Drawing, Point } from '../../../console/charts/drawing.js';

const built = new URL('../../../dist/console/page/drawings.json', import.meta.url);
const drawings: Drawing[] = JSON.parse(readFileSync(built, 'utf8'));

/** Boxes that only touch do not overlap. */
const overlap = (a: Box, b: Box) =>
  a.x + 1 < b.x + b.width &&
  b.x + 1 < a.x + a.width &&
  a.y + 1 < b.y + b.height &&
  b.y + 1 < a.y + a.height;

const spanOf = (a: Point, b: Point): Box => ({
  x: Math.min(a.x, b.x),
  y: Math.min(a.y, b.y),
  width: Math.abs(a.x - b.x),
  height: Math.abs(a.y - b.y),
});

const grown = ({ x, y, width, height }: Box): Box => ({
  x: x - 3,
  y: y - 3,
  width: width + 6,
  height: height + 6,
});

describe.each(drawings)('the built drawing of the $name machine', ({ states, edges }) => {
  const boxes = [
    ...states.filter(({ isCompound }) => !isCompound),
    ...edges.map(({ id, labelBox }) => ({ id, box: labelBox })),
  ];
  const othersUnder = (id: string, box: Box) =>
    boxes
      .filter((other) => other.id !== id && overlap(box, other.box))
      .map((other) => `${id} and ${other.id}`);

  test('has no label or state on top of another', () => {
    expect(boxes.flatMap(({ id, box }) => othersUnder(id, box))).toEqual([]);
  });

  test("has no edge through a state or another edge's label", () => {
    const crossings = edges.flatMap(({ id, points }) =>
      points.slice(1).flatMap((point, index) => othersUnder(id, spanOf(points[index]!, point))),
    );
    expect(crossings).toEqual([]);
  });

  test('has every edge run from the border of its source to that of its target', () => {
    const isOnBorder = (point: Point, id: string) => {
      const { box } = states.find((state) => state.id === id)!;
      return overlap(spanOf(point, point), grown(box)) && !overlap(spanOf(point, point), box);
    };
    const loose = edges.filter(
      ({ points, source, target }) =>
        !isOnBorder(points[0]!, source) || !isOnBorder(points.at(-1)!, target),
    );
    expect(loose.map(({ id }) => id)).toEqual([]);
  });
});

test('a transition of the root, or between a state and its child, gets a line too', async () => {
  const inner = { x: { on: { up: '#m.a' } }, y: {} };
  const states = { a: { initial: 'x', on: { down: '.y' }, states: inner }, z: {} };
  const chart = createChart(createMachine({ id: 'm', initial: 'a', on: { end: '.z' }, states }));
  const { edges } = toDrawing(chart, await new elk().layout(toElkGraph(chart)));
  expect(edges.map(({ points }) => points.length > 1)).toEqual([true, true, true]);
});
