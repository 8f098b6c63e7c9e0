import { stripVTControlCharacters } from 'node:util';
import { ServerFsError } from '../contract/errors.js';
import type { Exit } from '../linux/guard/guarded-process.js';

/** What a message needs in order to name a provider and tell its user what to do. */
export interface Provider {
  readonly title: string;
  readonly npmPackage: string;
  readonly binVariable: string;
  readonly loginCommand: string;
}

const QUOTED_STDERR_LENGTH = 500;

export const describeMissing = ({ title, npmPackage, binVariable }: Provider): string =>
  `${title} is not installed. Run \`npm install -g ${npmPackage}\`, or set ${binVariable} to its executable.`;

export const providerError = (provider: Provider, detail: string): ServerFsError =>
  new ServerFsError('AGENT_PROVIDER_ERROR', `${provider.title}: ${detail}`);

export const loggedOutError = (provider: Provider, detail: string): ServerFsError =>
  new ServerFsError(
    'AGENT_PROVIDER_ERROR',
    `${provider.title} is not logged in. Run \`${provider.loginCommand}\` as the user that runs ServerFS, then submit again. It said: ${detail}`,
  );

export const reviewRefusedError = (provider: Provider, reason: string): ServerFsError =>
  new ServerFsError(
    'AGENT_PROFILE_NOT_ALLOWED',
    `${provider.title} cannot run a read-only review here: ${reason}`,
  );

export const closedError = (provider: Provider): ServerFsError =>
  new ServerFsError('AGENT_PROVIDER_DISCONNECTED', `${provider.title} was told to stop.`);

export function exitError(provider: Provider, exit: Exit): ServerFsError {
  if (exit.startError !== undefined) {
    const message = `${provider.title} could not be started (${exit.startError}). Run \`serverfs doctor\` on the server, and check its disk.`;
    return new ServerFsError('AGENT_RUNTIME_UNAVAILABLE', message);
  }
  const said = stripVTControlCharacters(exit.stderr).trim().slice(-QUOTED_STDERR_LENGTH);
  return new ServerFsError(
    'AGENT_PROVIDER_DISCONNECTED',
    `${provider.title} ${describeExit(exit)} before it had finished.${said && ` It said: ${said}`}`,
  );
}

export const describeExit = ({ code, signal }: Exit): string =>
  signal ? `was ended by ${signal}` : `exited with status ${code}`;
