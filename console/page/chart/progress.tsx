import type { VNode } from 'preact';
import type { Drawing } from '../../charts/drawing.js';
import { Hint, Section } from '../parts.js';
import { STANDINGS, type Standing } from './canvas.js';
import { waysOut } from './path-marks.js';

/** What the last state of `path` means, for an actor that is or is not alive as far as is known. */
export function standingOf(
  { states }: Drawing,
  path: readonly string[],
  { isLive, isInReach }: { isLive: boolean; isInReach: boolean },
): Standing {
  if (states.some(({ id, isFinal }) => isFinal && id === path.at(-1))) return 'ended';
  if (!isLive) return 'stopped';
  return isInReach ? 'current' : 'unknown';
}

interface Props {
  readonly drawing: Drawing;
  readonly path: readonly string[];
  readonly standing: Standing;
}

/** What a state does and what would end it: the first thing to read about an actor that is stuck. */
export function LastState({ drawing, path, standing }: Props): VNode | null {
  const id = path.at(-1);
  if (id === undefined || standing === 'ended') return null;
  const { description, effects = [] } = drawing.states.find((state) => state.id === id) ?? {};
  const exits = waysOut(drawing.edges, id);
  return (
    <Section title={STANDINGS[standing]}>
      <p>
        <strong>{id}</strong>
      </p>
      {standing === 'stopped' ? (
        <p>Its actor crashed in this state, or its Bridge went away.</p>
      ) : (
        <>
          <p>{description}</p>
          <p>
            <code>{effects.join('; ')}</code>
          </p>
          {exits.length > 0 && (
            <details>
              <summary>Ways out</summary>
              <ul>
                {exits.map(({ target, triggers }) => (
                  <li>
                    <code>{triggers.map(({ label }) => label).join(', ')}</code> → {target}
                  </li>
                ))}
              </ul>
            </details>
          )}
        </>
      )}
    </Section>
  );
}

export const Path = ({ path }: Pick<Props, 'path'>): VNode => (
  <Section title="Path" class="path">
    {path.length === 0 && <Hint>No states were recorded.</Hint>}
    <ol>
      {path.map((id) => (
        <li title={id}>{id.split('.').at(-1)}</li>
      ))}
    </ol>
  </Section>
);
