import { expect, test } from 'vitest';
import { TreeCache } from '../../history/store/tree-cache.js';

test('a server that saves change after change keeps the trees in use, and drops outdated ones', () => {
  const cache = new TreeCache();
  const inUse = new Map();
  cache.set('in use', inUse);
  for (let change = 0; change < 1000; change++) {
    cache.set(`version ${change}`, new Map());
    expect(cache.get('in use')).toBe(inUse);
    cache.noteSave();
  }
  expect(cache.get('version 999')).toBeDefined();
  expect(cache.get('version 799')).toBeUndefined();
});
