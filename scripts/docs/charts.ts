import { CHART_NAMES, chartOf } from '../../console/charts/charts.js';
import { toMermaid } from '../../console/charts/mermaid.js';

/** One block for each machine, called `task-chart` and so on. */
export const CHART_BLOCKS = CHART_NAMES.map((name) => ({
  file: 'docs/machines.md',
  name: `${name}-chart`,
  render: () => `\`\`\`mermaid\n${toMermaid(chartOf(name))}\n\`\`\``,
}));
