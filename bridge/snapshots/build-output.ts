/** Names that only tools use. */
const TOOL_FOLDERS = [
  'node_modules|\\.?venv|__pycache__|\\.tox|\\.[a-z_-]*cache|dist|target|\\.?coverage',
  '\\.next|\\.nuxt|\\.svelte-kit|\\.turbo|\\.gradle',
].join('|');
const TOOL_ENDINGS = 'o|class|pyc|tsbuildinfo|DS_Store';

const matching = (folders: string, endings: string): RegExp =>
  new RegExp(`(?:^|/)(?:${folders})(?:/|$)|\\.(?:${endings})$`);
const SURELY_BUILT = matching(TOOL_FOLDERS, TOOL_ENDINGS);
const BUILD_OUTPUT = matching(
  `${TOOL_FOLDERS}|vendor|build|out|bin|obj`,
  `${TOOL_ENDINGS}|a|so|map`,
);

/** Ignored, and named as for `looksBuilt`, less the names under which people also keep their own work. */
export const isBuildOutput = ({ path, reason }: { path: string; reason: string }): boolean =>
  reason === 'ignored' && SURELY_BUILT.test(path);

/** Whether an ignored path is, by its name, what a tool wrote and can write again. */
export const looksBuilt = (path: string): boolean => BUILD_OUTPUT.test(path);
