import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Canvas, type CanvasProps } from './canvas.js';

interface Props extends CanvasProps {
  readonly title: ComponentChildren;
  readonly children: ComponentChildren;
  /** What a narrow screen shows after the chart, since it can be long. */
  readonly rest?: ComponentChildren;
}

/** The frame of every view: its details, and a chart beside them or, on a narrow screen, below. */
export function WithChart({ title, children, rest, ...canvas }: Props): VNode {
  const [hasChart, setChart] = useState(true);
  return (
    <div class={hasChart ? 'with-chart' : undefined}>
      <div class="details">
        <div class="heading">
          <h1>{title}</h1>
          <button type="button" onClick={() => setChart(!hasChart)}>
            {hasChart ? 'Hide chart' : 'Show chart'}
          </button>
        </div>
        {children}
      </div>
      {hasChart && <Canvas {...canvas} />}
      <div class="details">{rest}</div>
    </div>
  );
}
