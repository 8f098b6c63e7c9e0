import { chartOf } from '../../console/charts/charts.js';
import { toMermaid } from '../../console/charts/mermaid.js';

/** The manual draws these, and leaves the others to `serverfs chart` and the console. */
const DRAWN = ['supervisor', 'task', 'discovery'] as const;

export const CHART_BLOCKS = DRAWN.map((name) => ({
  file: 'docs/machines.md',
  name: `${name}-chart`,
  render: () => `\`\`\`mermaid\n${toMermaid(chartOf(name))}\n\`\`\``,
}));
