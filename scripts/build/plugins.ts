import type { Plugin } from 'esbuild';

/**
 * `import { z } from 'zod'` reaches zod's messages in every language, which each card would carry into
 * the chat and each server would load. Nothing here chooses a language.
 */
export const englishOnly: Plugin = {
  name: 'english-only',
  setup(build) {
    build.onLoad({ filter: /\/zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};
