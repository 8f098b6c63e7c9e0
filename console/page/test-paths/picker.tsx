import type { VNode } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { TestPath } from '../../charts/test-path.js';
import { choose, chosen } from '../address.js';
import { Section } from '../parts.js';
import { namePaths, searchPaths } from './search.js';

interface Props {
  readonly paths: readonly TestPath[];
  readonly chosenIndex: number;
  readonly onChoice: (index: number) => void;
}

/** A list of test paths with a filter. They are radio buttons, so the arrow keys go through them. */
export function Picker({ paths, chosenIndex, onChoice }: Props): VNode {
  const typed = chosen('filter');
  const named = useMemo(() => namePaths(paths), [paths]);
  const found = useMemo(() => searchPaths(named, typed), [named, typed]);
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const label = list.current?.querySelector<HTMLElement>('label:has(:checked)');
    list.current?.scrollTo(0, label?.offsetTop ?? 0);
  }, [found]);

  return (
    <Section title="Test paths" class="test-paths">
      <input
        type="search"
        aria-label="Filter the paths"
        placeholder="Filter by events and states"
        value={typed}
        onInput={({ currentTarget }) => choose({ filter: currentTarget.value })}
      />
      <div ref={list} role="radiogroup" aria-label="Paths">
        {found.map(({ index, title }) => (
          <label key={index}>
            <input
              type="radio"
              name="path"
              checked={index === chosenIndex}
              onChange={() => onChoice(index)}
            />
            {title}
          </label>
        ))}
      </div>
      <p class="hint" role="status">
        {found.length} of {paths.length} paths
      </p>
    </Section>
  );
}
