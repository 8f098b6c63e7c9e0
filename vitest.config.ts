import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// The mode picks the suite: `*.test.ts` by default, and `*.slow.ts`, `*.agents.ts`,
// `*.deploy.ts` or `*.browser.ts` on request.
export default defineConfig(({ mode }) => ({
  test: {
    include: [`test/**/*.${mode}.ts`],
    globalSetup: 'test/support/build.ts',
    // Most tests wait on other processes, so one worker more than there are cores still pays.
    // The real ACP agents keep a core busy each.
    maxWorkers: Math.min(availableParallelism() + (mode === 'agents' ? 0 : 1), 8),
    // Tests wait for events. These limits only stop one that hangs.
    testTimeout: mode === 'agents' ? 300_000 : 90_000,
    // OpenCode has hung once on an overloaded machine, for no cause that we could find.
    retry: mode === 'agents' ? 1 : 0,
    hookTimeout: 90_000,
    expect: { requireAssertions: true },
  },
}));
