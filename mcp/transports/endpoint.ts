import type { LogFields } from '../../contract/log.js';

/** A transport that is serving. */
export interface Endpoint {
  /** What the `startup` log event says about it. */
  readonly fields: LogFields;
  /** Resolves, with the reason, if the transport ends by itself. */
  readonly ended: Promise<string>;
  close(): Promise<void>;
}
