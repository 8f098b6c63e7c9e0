import type { Environment } from '../contract/environment.js';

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

/** The result of one line of the checklist. */
export interface Verdict {
  /** `not_done` is a line that this run could not settle. It does not fail the check. */
  readonly status: 'passed' | 'failed' | 'not_done';
  readonly evidence: readonly string[];
}
