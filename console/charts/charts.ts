import { MODELS } from '../../machines/paths/models.js';
import type { Chart } from './chart.js';
import { createChart } from './create-chart.js';

export type ChartName = keyof typeof MODELS;

export const CHART_NAMES = Object.keys(MODELS) as ChartName[];

export const isChartName = (name: string): name is ChartName => Object.hasOwn(MODELS, name);

export const chartOf = (name: ChartName): Chart => createChart(MODELS[name].machine);
