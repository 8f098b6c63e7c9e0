import type { ErrorCode } from './errors.js';

export interface TaskResult {
  readonly storage: 'inline' | 'spool';
  /** The whole answer if it is inline, else its beginning. */
  readonly text: string;
  readonly size_bytes: number;
  readonly sha256: string;
}

export interface Fault {
  readonly code: ErrorCode;
  readonly message: string;
  /** The work was only cut short, so the stored message also says how to go on. */
  readonly canGoOn?: true;
}

/** How a task ended. */
export type Outcome =
  | { readonly status: 'succeeded'; readonly result: TaskResult }
  | { readonly status: 'cancelled' }
  | ({ readonly status: 'failed' | 'interrupted' } & Fault);
