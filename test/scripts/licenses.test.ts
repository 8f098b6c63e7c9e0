import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { collectLicenses } from '../../scripts/build/licenses.js';
import { VENDOR_SDKS } from '../../scripts/build/vendor-sdks.js';

test('the build ships the whole licence of a bundled library', () => {
  const shipped = readFileSync('dist/THIRD-PARTY-LICENSES.txt', 'utf8');
  for (const name of ['zod', 'xstate', '@modelcontextprotocol/server', 'ajv']) {
    expect(shipped).toContain(readFileSync(`node_modules/${name}/LICENSE`, 'utf8').trim());
  }
});

test.each(VENDOR_SDKS)('the build would refuse to bundle %s', (name) => {
  expect(() => collectLicenses([`node_modules/${name}/index.js`])).toThrow('may not be bundled');
});
