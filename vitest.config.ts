import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// The mode picks the suite: `*.test.ts` by default, and `*.slow.ts`, `*.deploy.ts` or
// `*.browser.ts` on request.
export default defineConfig(({ mode }) => ({
  test: {
    include: [`test/**/*.${mode}.ts`],
    globalSetup: 'test/support/build.ts',
    // Most tests wait on other processes, so one worker more than there are cores still pays.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // Tests wait for events. These limits only stop one that hangs.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { requireAssertions: true },
  },
}));
