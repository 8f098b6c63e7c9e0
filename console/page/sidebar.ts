import type { ChildReport } from '../../contract/inspection.js';
import type { TaskSummary } from '../../contract/tasks.js';
import { button, byId, type Child, fill, html } from './dom.js';
import { badge, code, hint, shortId } from './parts.js';
import type { Overview } from './watch.js';

export function showCharts(names: readonly string[]): void {
  fill(byId('charts'), ...names.map((name) => html('li', {}, link(`#chart/${name}`, name))));
}

/** The supervisor's tree and the stored tasks, or why there are none. */
export function showOverview(overview: Overview | string, showOlder: () => void): void {
  if (typeof overview === 'string') {
    // The message is also the terminal's, and sets commands between backticks.
    const parts = overview.split('`').map((part, index) => (index % 2 ? code(part) : part));
    fill(byId('actors'), hint(...parts));
    fill(byId('tasks'), hint('They appear here once the Bridge answers.'));
    return;
  }
  const { inspection, tasks, hasOlderTasks } = overview;
  const children = html('ul', { class: 'tree' }, ...inspection.children.map(describeChild));
  fill(
    byId('actors'),
    link('#supervisor', 'supervisor', html('small', {}, inspection.path.at(-1))),
    children,
  );
  fill(
    byId('tasks'),
    tasks.length > 0 ? html('ul', {}, ...tasks.map(describeTask)) : hint('None yet.'),
    hasOlderTasks && button('Show older tasks', showOlder, { 'data-key': 'older' }),
  );
}

export const currentAddress = (): string => location.hash || '#chart/task';

const describeChild = ({ machine, id, runtime, live, path }: ChildReport): HTMLElement =>
  html(
    'li',
    { class: live ? undefined : 'ended' },
    link(
      `#${machine}/${id}`,
      `${machine} `,
      code(shortId(id)),
      html('small', {}, `${runtime} · ${path.at(-1)?.split('.').slice(-2).join('.') ?? 'new'}`),
    ),
  );

const describeTask = ({
  task_id,
  title,
  status,
  runtime,
  workdir_alias,
}: TaskSummary): HTMLElement =>
  html(
    'li',
    {},
    link(
      `#task/${task_id}`,
      html('bdi', {}, title ?? shortId(task_id)),
      html('small', {}, badge(status), ` ${runtime} · ${workdir_alias}`),
    ),
  );

const link = (href: string, ...children: Child[]): HTMLElement =>
  html(
    'a',
    { href, 'data-key': href, 'aria-current': href === currentAddress() ? 'page' : undefined },
    ...children,
  );
