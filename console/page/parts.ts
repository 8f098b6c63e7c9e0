import type { Drawing } from '../charts/drawing.js';
import { type Child, html } from './dom.js';
import { waysOut } from './path-marks.js';

export type Field = readonly [name: string, value: Child];

/** Leaves out the fields that have no value. */
export const fields = (list: readonly Field[]): HTMLElement =>
  html(
    'dl',
    {},
    ...list.flatMap(([name, value]) =>
      value ? [html('dt', {}, name), html('dd', {}, value)] : [],
    ),
  );

export const section = (title: string, kind: string, ...children: Child[]): HTMLElement =>
  html('section', { class: kind, 'aria-label': title }, html('h2', {}, title), ...children);

export const hint = (...text: Child[]): HTMLElement => html('p', { class: 'hint' }, ...text);

export const code = (text: string): HTMLElement => html('code', {}, text);

export const badge = (status: string): HTMLElement =>
  html('span', { class: 'badge', 'data-status': status }, status.replaceAll('_', ' '));

/** Somebody else's text, or any value as JSON. */
export const quote = (value: unknown): HTMLElement =>
  html('pre', {}, typeof value === 'string' ? value : JSON.stringify(value, undefined, 2));

/** As `serverfs tasks` shortens it. */
export const shortId = (id: string): string => id.slice(0, 'agt_'.length + 8);

/** Swedish is the locale that writes `2026-09-30 08:15:00`. */
export const localTime = (utc: string): string => new Date(utc).toLocaleString('sv-SE');

/** What a state does and what would end it: the first thing to read about an actor that is stuck. */
export function stateSection({ states, edges }: Drawing, id: string): HTMLElement {
  const { description, effects = [] } = states.find((state) => state.id === id) ?? {};
  const exits = waysOut(edges, id).map(({ target, triggers }) =>
    html('li', {}, code(triggers.map(({ label }) => label).join(', ')), ` → ${target}`),
  );
  return section(
    'State',
    'state-now',
    html('p', {}, html('strong', {}, id), description && ` · ${description}`),
    effects.length > 0 && html('p', {}, code(effects.join('; '))),
    exits.length > 0 &&
      html(
        'details',
        { 'data-key': 'exits' },
        html('summary', { 'data-key': 'exits-title' }, 'Ways out'),
        html('ul', {}, ...exits),
      ),
  );
}

export const pathSection = (states: readonly string[]): HTMLElement =>
  section(
    'Path',
    'path',
    states.length > 0
      ? html('ol', {}, ...states.map((id) => html('li', { title: id }, id.split('.').at(-1))))
      : hint('No states were recorded.'),
  );
