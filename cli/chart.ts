import { CHART_NAMES, chartOf } from '../console/charts/charts.js';
import { toMermaid } from '../console/charts/mermaid.js';
import { oneOf, parseValue } from '../settings/values.js';

export function printChart(typed: string): void {
  console.log(toMermaid(chartOf(parseValue('NAME', typed, oneOf(CHART_NAMES)))));
}
