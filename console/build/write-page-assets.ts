import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import type { ElkNode } from 'elkjs';
import { CHART_NAMES, chartOf } from '../charts/charts.js';
import { toElkGraph } from './elk-graph.js';
import { toDrawing } from './to-drawing.js';

const SOURCE = new URL('../page/', import.meta.url);
const PAGE = new URL('../../dist/console/page/', import.meta.url);
const BUILD = new URL('../../dist/build/', import.meta.url);

/** A step of `npm run build`: all that the page needs but its scripts. */
export async function writePageAssets(): Promise<void> {
  for (const name of readdirSync(SOURCE).filter((file) => /\.(html|css|svg)$/.test(file))) {
    copyFileSync(new URL(name, SOURCE), new URL(name, PAGE));
  }
  writeCard();
  mkdirSync(BUILD, { recursive: true });
  const drawings = [];
  for (const name of CHART_NAMES) {
    const chart = chartOf(name);
    drawings.push(toDrawing(chart, await layOut(name, toElkGraph(chart))));
  }
  writeFileSync(new URL('drawings.json', PAGE), JSON.stringify(drawings));
}

/** A host gives a card no network, so its page is one file. */
function writeCard(): void {
  const styles = ['theme.css', 'details.css', 'card/card.css']
    .map((name) => readFileSync(new URL(name, SOURCE), 'utf8'))
    .join('');
  const script = readFileSync(new URL('card.js', BUILD), 'utf8');
  const head = `<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><title>ServerFS task</title>`;
  writeFileSync(
    new URL('../card.html', PAGE),
    `<!doctype html><html lang="en">${head}<style>${styles}</style><script type="module">${script}</script></html>`,
  );
}

/** ELK is slow to load, and every test run builds, so a layout is kept until its graph changes. */
async function layOut(name: string, graph: ElkNode): Promise<ElkNode> {
  const file = new URL(`${name}.layout.json`, BUILD);
  const input = JSON.stringify(graph);
  if (existsSync(file)) {
    const kept = JSON.parse(readFileSync(file, 'utf8')) as { input: string; output: ElkNode };
    if (kept.input === input) return kept.output;
  }
  const { default: elk } = await import('elkjs');
  const output = await new elk.default().layout(graph);
  writeFileSync(file, JSON.stringify({ input, output }));
  return output;
}
