import { CHART_NAMES, chartOf } from '../console/charts/charts.js';
import { toMermaid } from '../console/charts/mermaid.js';
import { oneOf } from '../contract/settings/values.js';
import { parseValue } from '../settings/parse-value.js';

export function printChart(typed: string): void {
  const name = parseValue('NAME', typed, oneOf(CHART_NAMES));
  console.log(toMermaid(chartOf(name)));
}
