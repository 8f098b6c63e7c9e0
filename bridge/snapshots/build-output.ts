const FOLDERS = [
  'node_modules|vendor|\\.?venv|__pycache__|\\.tox|\\.[a-z_-]*cache',
  'dist|build|out|target|bin|obj|\\.?coverage',
  '\\.next|\\.nuxt|\\.svelte-kit|\\.turbo|\\.gradle',
].join('|');
const ENDINGS = 'o|a|so|class|pyc|map|tsbuildinfo|DS_Store';

const BUILD_OUTPUT = new RegExp(`(?:^|/)(?:${FOLDERS})(?:/|$)|\\.(?:${ENDINGS})$`);

/** Whether an ignored path is, by its name, what a tool wrote and can write again. */
export const looksBuilt = (path: string): boolean => BUILD_OUTPUT.test(path);
