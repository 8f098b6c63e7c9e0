import type { SessionHost } from './runtime.js';

export const warnModelChanged = (host: SessionHost, from: string, to: string): void =>
  host.warn('model_changed', `The provider answered with the model ${to} in place of ${from}.`);
