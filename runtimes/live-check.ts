/** What `serverfs doctor --live` needs to know about a runtime. */
export interface LiveCheck {
  /** The user's and the project's settings files. No task may change them. */
  settingsFiles(project: string): readonly string[];
  /** Where each project's sessions lie in a folder named after it, or why none can be removed. */
  readonly sessions: { readonly folder: string } | { readonly keptBecause: string };
  /**
   * Compares the catalog with what the provider's CLI lists when it is asked directly. This is a
   * second opinion, so it shares no code with the adapter.
   */
  readonly ownListing?: {
    readonly title: string;
    compare(ids: readonly string[], cwd: string): Promise<Verdict>;
  };
  /** An account may be refused its own default model, and still work with another. */
  readonly mayRefuseDefaultModel?: true;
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
