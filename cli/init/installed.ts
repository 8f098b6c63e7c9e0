// Reads back what an earlier `serverfs init` wrote.
import { existsSync } from 'node:fs';
import type { Environment } from '../../contract/environment.js';
import { readEnvironment } from '../../settings/environment.js';
import { readSettingsFile } from '../../settings/settings-file.js';
import { inConfigHome } from '../find-settings.js';
import type { Answers } from './answers.js';
import { SERVER_UNIT } from './units.js';
import { toAnswers } from './variables.js';

export interface EarlierSetup {
  readonly text: string;
  readonly env: Environment;
  readonly answers: Answers;
}

export const unitPath = (name: string): string => inConfigHome('systemd/user', name);

export const readIfThere = (path: string): string | undefined =>
  existsSync(path) ? readSettingsFile('the file', path) : undefined;

export function installedPort(): number | undefined {
  const port = /--http (\d+)/.exec(readIfThere(unitPath(SERVER_UNIT)) ?? '')?.[1];
  return port === undefined ? undefined : Number(port);
}

export function readEarlier(envFile: string): EarlierSetup | undefined {
  const text = readIfThere(envFile);
  if (text === undefined) return undefined;
  const env = readEnvironment(envFile, { HOME: process.env.HOME });
  return { text, env, answers: toAnswers(env, installedPort()) };
}
