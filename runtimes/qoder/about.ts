import type { Provider } from '../provider.js';

export const QODER: Provider = {
  title: 'Qoder',
  npmPackage: '@qoder-ai/qodercli',
  binVariable: 'SERVERFS_QODER_BIN',
  loginCommand: 'qodercli login',
  // The release that the SDK was built for.
  oldestVersion: '1.1.49',
};
