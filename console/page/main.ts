import type { Drawing } from '../charts/drawing.js';
import { openActor } from './actor-view.js';
import { byId } from './dom.js';
import { load } from './server.js';
import { currentAddress, showCharts, showOverview } from './sidebar.js';
import { openTask } from './task-view.js';
import { openTestPaths } from './test-paths-view.js';
import { setUpToolbar } from './toolbar.js';
import type { View } from './view.js';
import { type Overview, watch } from './watch.js';

setUpToolbar();
const drawings = await load<[Drawing, ...Drawing[]]>('drawings.json');

let view = openView();
let taskPages = 1;
let watching = new AbortController();
restartWatch();

window.addEventListener('hashchange', () => {
  view = openView();
  restartWatch();
});
document.addEventListener('visibilitychange', restartWatch);
document.addEventListener('keydown', (event) => view.onKey?.(event));

function openView(): View {
  const [kind, id = ''] = currentAddress().slice(1).split('/');
  const drawingOf = (name: string): Drawing =>
    drawings.find((drawing) => drawing.name === name) ?? drawings[0];
  showCharts(drawings.map(({ name }) => name));
  byId('panel').replaceChildren();
  if (kind === 'task') return openTask(drawingOf(kind), id);
  const machine = drawings.find(({ name }) => name === kind);
  if (machine && (id || kind === 'supervisor')) return openActor(machine, id);
  return openTestPaths(drawingOf(id));
}

/** A hidden tab asks for nothing. */
function restartWatch(): void {
  watching.abort();
  watching = new AbortController();
  const show = (overview: Overview | string): void => showOverview(overview, showOlderTasks);
  if (!document.hidden) void watch({ view, taskPages, show }, watching.signal);
}

function showOlderTasks(): void {
  taskPages += 1;
  restartWatch();
}
