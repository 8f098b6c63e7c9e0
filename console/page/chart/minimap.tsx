import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Box, Drawing } from '../../charts/drawing.js';
import type { Viewport } from './use-viewport.js';

interface Props {
  readonly drawing: Drawing;
  readonly current: string | undefined;
  readonly viewport: Viewport;
}

/** The whole chart in small, with a frame around the part that is in view, while that is not all. */
export function Minimap({ drawing, current, viewport }: Props): VNode | null {
  const { width, height, states } = drawing;
  const [seen, setSeen] = useState<Box>();
  useLayoutEffect(() => {
    const element = viewport.ref.current;
    const look = (): void => setSeen(viewport.partInView());
    element?.addEventListener('scroll', look);
    look();
    return () => element?.removeEventListener('scroll', look);
  }, [viewport]);

  if (!seen || (seen.width >= width && seen.height >= height)) return null;
  return (
    <svg class="minimap" viewBox={`0 0 ${width} ${height}`} aria-hidden="true">
      {states.slice(1).map(({ id, box, isCompound }) => (
        <rect {...box} rx={12} class={id === current ? 'here' : isCompound ? 'group' : undefined} />
      ))}
      <rect {...seen} class="seen" />
    </svg>
  );
}
