import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../contract/environment.js';
import type { EnabledRuntime } from './definition.js';
import type { LiveFacts, Verdict } from './live-facts.js';

export interface LiveCheck extends Pick<LiveFacts, 'mayRefuseDefaultModel'> {
  /** No task may change them. */
  readonly settingsFiles: readonly string[];
  readonly sessions: { readonly folder: string } | { readonly keptBecause: string };
  readonly ownListing?: { title: string; compare(ids: readonly string[]): Promise<Verdict> };
}

export function liveCheckOf(enabled: EnabledRuntime, given: Environment, cwd: string): LiveCheck {
  const { home, live, provider } = enabled.definition;
  const env = { ...given, ...home.chosenVariables?.(enabled) };
  const { path = '', sessions = '' } = home.folders(env.HOME || homedir(), env)[0] ?? {};
  const inProject = join(cwd, home.projectSettings[0] ?? '');
  const { ownListing } = live;
  return {
    ...live,
    settingsFiles: [
      ...live.settingsFiles.flatMap((name) => [join(path, name), join(inProject, name)]),
      ...home.projectSettings
        .filter((name) => name.includes('.json'))
        .map((name) => join(cwd, name)),
    ],
    sessions: live.hasSessionsByProject
      ? { folder: join(path, sessions) }
      : { keptBecause: `The sessions of this run stay in the history of ${provider.title}.` },
    ownListing: ownListing && {
      title: ownListing.title,
      compare: async (ids) =>
        (await ownListing.load()).compare(ids, { bin: enabled.bin, cwd, env }),
    },
  };
}

export const LISTING_TIMEOUT_MS = 30_000;

export const passedIf = (holds: boolean, ...evidence: string[]): Verdict => ({
  status: holds ? 'passed' : 'failed',
  evidence,
});

export const notDone = (...evidence: string[]): Verdict => ({ status: 'not_done', evidence });
