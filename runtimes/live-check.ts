import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../contract/environment.js';
import type { EnabledRuntime } from './definition.js';

/** What `serverfs doctor --live` needs to know about a runtime, besides its `home`. */
export interface LiveFacts {
  /** From the first of its own folders, and from the first of a project's. */
  readonly settingsFiles: readonly string[];
  /** Each project's sessions lie in a folder that is named after it. */
  readonly hasSessionsByProject?: true;
  /** An account may be refused its own default model, and still work with another. */
  readonly mayRefuseDefaultModel?: true;
  /** A second opinion on the catalog, so it shares no code with the adapter. */
  readonly ownListing?: {
    readonly title: string;
    load(): Promise<{ compare: CompareListing }>;
  };
}

/** Compares a catalog with what the provider's CLI lists when it is asked directly. */
export type CompareListing = (
  ids: readonly string[],
  cli: { readonly bin: string; readonly cwd: string; readonly env: Environment },
) => Promise<Verdict>;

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

/** The result of one line of the checklist. */
export interface Verdict {
  /** `not_done` is a line that this run could not settle. It does not fail the check. */
  readonly status: 'passed' | 'failed' | 'not_done';
  readonly evidence: readonly string[];
}

export const passedIf = (holds: boolean, ...evidence: string[]): Verdict => ({
  status: holds ? 'passed' : 'failed',
  evidence,
});

export const notDone = (...evidence: string[]): Verdict => ({ status: 'not_done', evidence });
