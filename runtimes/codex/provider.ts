import type { Provider } from '../provider.js';

export const CODEX: Provider = {
  title: 'Codex',
  npmPackage: '@openai/codex',
  binVariable: 'SERVERFS_CODEX_BIN',
  loginCommand: 'codex login',
};
