import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Box, Drawing, Point } from '../../charts/drawing.js';

/** How large a chart is drawn, and which part of it is in view. */
export interface Viewport {
  /** For the element that scrolls. */
  readonly ref: RefObject<HTMLDivElement | null>;
  readonly scale: number;
  readonly isWhole: boolean;
  readonly zoomBy: (factor: number) => void;
  readonly toggleWhole: () => void;
  readonly drag: (event: PointerEvent) => void;
}

/** At this scale the smallest labels are 10 px high. */
export const READABLE = 0.91;
/** Where there is room, a chart is drawn this much larger than it was laid out. */
const ROOMY = 1.2;
const LARGEST = 3;

/** At first it shows as much of the chart as stays readable. It keeps `focus` in the middle. */
export function useViewport({ width, height }: Drawing, focus: Box): Viewport {
  const ref = useRef<HTMLDivElement>(null);
  const [whole, setWhole] = useState(READABLE);
  const [zoom, setZoom] = useState<number | 'whole' | 'readable'>('readable');
  const scale = typeof zoom === 'number' ? zoom : Math.max(whole, zoom === 'whole' ? 0 : READABLE);

  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    // The outer size, since the inner one changes with the scroll bars that the scale brings.
    const measure = (): void =>
      setWhole(
        Math.min((element.offsetWidth - 2) / width, (element.offsetHeight - 2) / height, ROOMY),
      );
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [width, height]);

  /** The point of the chart that was in the middle when the person zoomed. */
  const middle = useRef<Point | undefined>(undefined);
  useLayoutEffect(() => {
    const { x, y } = middle.current ?? middleOf(focus);
    middle.current = undefined;
    const element = ref.current;
    element?.scrollTo(x * scale - element.clientWidth / 2, y * scale - element.clientHeight / 2);
  }, [zoom, whole, focus.x, focus.y]);

  return {
    ref,
    scale,
    isWhole: zoom === 'whole',
    zoomBy(factor) {
      const next = Math.min(Math.max(scale * factor, Math.min(whole, READABLE)), LARGEST);
      if (next === scale || !ref.current) return;
      const { scrollLeft: x, scrollTop: y, clientWidth, clientHeight } = ref.current;
      middle.current = { x: (x + clientWidth / 2) / scale, y: (y + clientHeight / 2) / scale };
      setZoom(next);
    },
    toggleWhole: () => setZoom(zoom === 'whole' ? 'readable' : 'whole'),
    // A finger scrolls it without our help.
    drag({ pointerType, buttons, movementX, movementY }) {
      if (pointerType === 'mouse' && buttons === 1) ref.current?.scrollBy(-movementX, -movementY);
    },
  };
}

const middleOf = ({ x, y, width, height }: Box): Point => ({ x: x + width / 2, y: y + height / 2 });
