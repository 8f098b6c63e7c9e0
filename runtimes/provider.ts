import { stripVTControlCharacters } from 'node:util';
import { ServerFsError } from '../contract/errors.js';
import type { Exit } from '../linux/guard/guarded-process.js';
import { describeStartError } from './start-error.js';

/** What a message needs in order to name a provider and tell its user what to do. */
export interface Provider {
  readonly title: string;
  readonly binVariable: string;
  /** These two are unknown for an agent that the owner named. */
  readonly npmPackage?: string;
  readonly loginCommand?: string;
  /** An older CLI is reported as unavailable, and gets no task. */
  readonly oldestVersion?: string;
}

const QUOTED_STDERR_LENGTH = 500;

export const describeMissing = ({ title, npmPackage, binVariable }: Provider): string =>
  npmPackage
    ? `${title} is not installed. Run \`npm install -g ${npmPackage}\`, or set ${binVariable} to its executable.`
    : `${title} is not installed. Install the program that ${binVariable} starts, or give its full path there.`;

export const describeLogin = ({ loginCommand }: Provider): string =>
  `${loginCommand ? `Run \`${loginCommand}\`` : 'Log in to it'} as the user that runs ServerFS`;

/** The cause and the remedy, if `version` is older than the provider's oldest. */
export function describeOutdated(provider: Provider, version: string): string | undefined {
  const { title, npmPackage, oldestVersion } = provider;
  if (!oldestVersion || version.localeCompare(oldestVersion, 'en', { numeric: true }) >= 0) {
    return undefined;
  }
  return `${title} ${version} is too old: ServerFS needs ${oldestVersion} or later. Run \`npm install -g ${npmPackage}@latest\`, or update it the way that you installed it.`;
}

/** For a session, which may start although the probe got no answer. */
export function assertRecent(provider: Provider, version: string): void {
  const detail = describeOutdated(provider, version);
  if (detail) throw new ServerFsError('AGENT_RUNTIME_UNAVAILABLE', detail);
}

export function effortError(
  provider: Provider,
  effort: string,
  supported: readonly string[],
  model?: string,
): ServerFsError {
  const remedy =
    supported.length > 0 ? `Use one of ${supported.join(', ')}` : 'Choose another model';
  return new ServerFsError(
    'AGENT_EFFORT_NOT_SUPPORTED',
    `${provider.title} has no effort "${effort}"${model ? ` for ${model}` : ''}. ${remedy}, or leave effort out.`,
  );
}

export const providerError = (provider: Provider, detail: string): ServerFsError =>
  new ServerFsError('AGENT_PROVIDER_ERROR', `${provider.title}: ${detail}`);

export const loggedOutError = (provider: Provider, detail: string): ServerFsError =>
  new ServerFsError(
    'AGENT_PROVIDER_ERROR',
    `${provider.title} is not logged in. ${describeLogin(provider)}, then submit again. It said: ${detail}`,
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
    const message = `${provider.title} ${describeStartError(exit)}`;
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
