import { MODELS } from '../../machines/paths/models.js';
import type { Chart } from './chart.js';
import { createChart } from './create-chart.js';

export type ChartName = keyof typeof MODELS;

export const CHART_NAMES = Object.keys(MODELS) as ChartName[];

export const isChartName = (name: string): name is ChartName => Object.hasOwn(MODELS, name);

/** Names that earlier releases gave to machines. */
const FORMER_NAMES = new Map([['salvage', 'recovery']]);

/** Today's name for a machine that may have been renamed. Any other name comes back as it is. */
export const currentChartName = (name: string): string =>
  isChartName(name) ? name : (FORMER_NAMES.get(name.trim().toLowerCase()) ?? name);

export const chartOf = (name: ChartName): Chart => createChart(MODELS[name].machine);
