import type { RuntimeDefinition } from './definition.js';

/** One line for each folder. Help texts and schemas list the runtimes in this order. */
const FOLDERS = await Promise.all([
  import('./codex/definition.js'),
  import('./claude/definition.js'),
  import('./qoder/definition.js'),
  import('./acp/definition.js'),
]);

export const RUNTIMES: readonly RuntimeDefinition[] = FOLDERS.flatMap(
  (folder): readonly RuntimeDefinition[] => folder.definitions,
);

export const RUNTIME_NAMES: readonly string[] = RUNTIMES.map(({ name }) => name);

/** The runtimes that Jev's choices list even where they are not enabled. */
export const ALWAYS_LISTED = RUNTIMES.filter(({ isAlwaysListed }) => isAlwaysListed);

/** The runtime that examples in help texts and messages name. */
export const EXAMPLE_RUNTIME = RUNTIME_NAMES[0];
