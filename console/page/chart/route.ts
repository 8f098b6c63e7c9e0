import type { Point } from '../../charts/drawing.js';

const CORNER = 7;
const HEAD = 8;

/** Rounds each corner, and stops short of the end, where a thick line would blunt the arrow. */
export const routeOf = (points: readonly Point[]): string =>
  points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      if (!before) return `M${pair(point)}`;
      if (!after) return `L${pair(toward(point, before, HEAD - 1))}`;
      const [start, end] = [toward(point, before, CORNER), toward(point, after, CORNER)];
      return `L${pair(start)}Q${pair(point)} ${pair(end)}`;
    })
    .join('');

export function headOf(points: readonly Point[]): string {
  const [before, tip] = points.slice(-2);
  if (!before || !tip) return '';
  const angle = Math.atan2(before.y - tip.y, before.x - tip.x);
  const barb = (turn: number): string =>
    pair({ x: tip.x + HEAD * Math.cos(angle + turn), y: tip.y + HEAD * Math.sin(angle + turn) });
  return `M${pair(tip)}L${barb(0.5)}L${barb(-0.5)}Z`;
}

/** Goes `distance` from one point toward another, but no further than halfway. */
function toward(from: Point, to: Point, distance: number): Point {
  const share = Math.min(distance / Math.hypot(to.x - from.x, to.y - from.y), 0.5);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

const pair = ({ x, y }: Point): string => `${x},${y}`;
