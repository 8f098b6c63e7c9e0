import type { Drawing } from '../charts/drawing.js';
import { showChart } from './canvas.js';
import { byId, fill, html } from './dom.js';
import { code, hint, pathSection, section, shortId, stateSection } from './parts.js';
import { pathMarksOf } from './path-marks.js';
import { ask, sentenceOf } from './server.js';
import { describeEvent, describeTask } from './task-details.js';
import type { View } from './view.js';

export function openTask(drawing: Drawing, task_id: string): View {
  const mark = showChart(drawing, 'Task ', code(shortId(task_id)));
  const notice = html('div');
  const details = html('div');
  const timeline = html('ol');
  byId('panel').append(notice, details, section('Timeline', 'timeline', timeline));
  let after_event_id = 0;
  let isLive = false;

  async function readNewEvents(signal: AbortSignal): Promise<void> {
    const page = await ask('task.events', { task_id, after_event_id, limit: 500 }, signal);
    timeline.append(...page.events.map(describeEvent));
    after_event_id = page.next_after_event_id;
    if (page.has_more) await readNewEvents(signal);
  }

  async function read(signal: AbortSignal): Promise<void> {
    // Events come first: one that is stored after them ends the next wait, so nothing is missed.
    await readNewEvents(signal);
    const { path } = await ask('task.path', { task_id }, signal);
    const task = await ask('task.get', { task_id }, signal);
    const current = path.at(-1);
    mark(pathMarksOf(drawing.edges, path, task));
    fill(
      details,
      ...describeTask(task),
      isLive && current && stateSection(drawing, current),
      pathSection(path),
    );
  }

  return {
    async update({ children }, signal) {
      isLive = children.some(({ id }) => id === task_id);
      try {
        await read(signal);
        fill(notice);
      } catch (error) {
        // An unknown task is no reason to call the whole Bridge unreachable.
        if (isLive || signal.aborted) throw error;
        fill(notice, hint(sentenceOf(error)));
      }
    },
    waitForNews: (wait_seconds, signal) =>
      isLive
        ? ask('task.events', { task_id, after_event_id, limit: 1, wait_seconds }, signal)
        : undefined,
    lose: () => fill(notice, hint('The Bridge is out of reach, so this may be out of date.')),
  };
}
