import type { VNode } from 'preact';
import type { Drawing } from '../../charts/drawing.js';
import type { PathMarks } from './path-marks.js';
import { Picture } from './picture.js';
import { useViewport } from './use-viewport.js';

/** What the last state of a path means. */
export const STANDINGS = {
  current: 'Current state',
  ended: 'Ended here',
  /** The actor is gone, and never reached its final state. */
  stopped: 'Stopped here',
  unknown: 'Last known state',
};
export type Standing = keyof typeof STANDINGS;

export interface CanvasProps {
  readonly drawing: Drawing;
  readonly marks: PathMarks;
  readonly standing: Standing;
}

const ZOOM_STEP = 1.25;

/** A chart that can be zoomed and moved, with its legend. */
export function Canvas({ drawing, marks, standing }: CanvasProps): VNode {
  const last = marks.states.at(-1);
  const focus = drawing.states.find(({ id, isCompound }) => (last ? id === last : !isCompound));
  const box = focus?.box ?? { x: 0, y: 0, width: 0, height: 0 };
  const { ref, scale, isWhole, zoomBy, toggleWhole, drag } = useViewport(drawing, box);

  return (
    <section class="canvas" aria-label="Chart" data-standing={standing}>
      <div class="canvas-bar">
        <ul class="legend" aria-label="Legend">
          {last === undefined && <li class="happy">Happy path</li>}
          {last !== undefined && <li class="current">{STANDINGS[standing]}</li>}
          {last !== undefined && <li>Taken</li>}
          {marks.possible.length > 0 && <li class="possible">One of these was taken</li>}
        </ul>
        <button type="button" aria-label="Zoom out" onClick={() => zoomBy(1 / ZOOM_STEP)}>
          −
        </button>
        <button type="button" aria-label="Zoom in" onClick={() => zoomBy(ZOOM_STEP)}>
          +
        </button>
        <button type="button" aria-pressed={isWhole} onClick={toggleWhole}>
          Whole chart
        </button>
      </div>
      <div
        class="viewport"
        ref={ref}
        tabIndex={0}
        role="group"
        aria-label="Drag or scroll to move the chart"
        onPointerMove={drag}
      >
        <Picture drawing={drawing} marks={marks} scale={scale} />
      </div>
      <p class="unseen" role="status">
        {last && `${STANDINGS[standing]}: ${last}`}
      </p>
    </section>
  );
}
