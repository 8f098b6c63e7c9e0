import type { Plugin } from 'esbuild';

/**
 * `import { z } from 'zod'` reaches zod's messages in every language, a fifth of all the code that a
 * server loads. Nothing here chooses a language.
 */
export const englishOnly: Plugin = {
  name: 'english-only',
  setup(build) {
    build.onLoad({ filter: /\/zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

/**
 * To import `node:process`, as the MCP SDK does, Node runs each of its getters, which load much that
 * nobody asked for. The global is the same object.
 */
export const globalProcess: Plugin = {
  name: 'global-process',
  setup(build) {
    const namespace = 'global-process';
    build.onResolve({ filter: /^node:process$/ }, ({ path }) => ({ path, namespace }));
    build.onLoad({ filter: /^/, namespace }, () => ({ contents: 'module.exports = process;' }));
  },
};
