import { describe, expect, test } from 'vitest';
import { CHART_NAMES, chartOf } from '../../../console/charts/charts.js';
import { createTestPaths } from '../../../console/charts/test-paths.js';

describe.each(CHART_NAMES)('the test paths of the %s machine', (name) => {
  const { edges } = chartOf(name);
  const testPaths = createTestPaths(name);

  test('take every edge of its chart between them', () => {
    const taken = testPaths.flat().flatMap((step) => step.edges);
    expect(new Set(taken)).toEqual(new Set(edges.map(({ id }) => id)));
  });

  test('begin with the happy path', () => {
    const happy = edges.filter(({ isHappy }) => isHappy).map(({ id }) => id);
    expect(testPaths[0]?.flatMap((step) => step.edges)).toEqual(happy);
  });

  test('can all be told apart', () => {
    const names = testPaths.map((testPath) => testPath.map(({ event }) => event).join());
    expect(new Set(names).size).toBe(testPaths.length);
  });
});
