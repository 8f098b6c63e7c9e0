import type { Drawing } from '../charts/drawing.js';
import { showChart } from './canvas.js';
import { byId, fill } from './dom.js';
import { code, fields, hint, pathSection, shortId, stateSection } from './parts.js';
import { pathMarksOf } from './path-marks.js';
import type { View } from './view.js';

/** The supervisor, or its child with this id. Both are known only while the Bridge runs. */
export function openActor(drawing: Drawing, id?: string): View {
  const title = drawing.name.charAt(0).toUpperCase() + drawing.name.slice(1);
  const mark = showChart(drawing, title, ...(id ? [' ', code(shortId(id))] : []));
  const showNothing = (why: string): void => {
    mark();
    fill(byId('panel'), hint(why));
  };

  return {
    update(inspection) {
      const child = inspection.children.find((each) => each.id === id);
      if (id && !child) return showNothing(`The Bridge no longer remembers this ${drawing.name}.`);
      const { path } = child ?? inspection;
      const current = path.at(-1);
      mark(pathMarksOf(drawing.edges, path));
      fill(
        byId('panel'),
        fields(
          child
            ? [
                [title, code(child.id)],
                ['Runtime', child.runtime],
              ]
            : [
                ['Process', String(inspection.pid)],
                ['Children', String(inspection.children.filter(({ live }) => live).length)],
              ],
        ),
        current && stateSection(drawing, current),
        pathSection(path),
      );
    },
    lose: () => showNothing('The Bridge is out of reach.'),
  };
}
