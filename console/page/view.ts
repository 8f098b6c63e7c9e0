import type { Inspection } from '../../contract/inspection.js';

/** What the address selects. It fills the canvas and the panel when it is opened. */
export interface View {
  /** Called whenever the Bridge may have news. */
  update?(inspection: Inspection, signal: AbortSignal): Promise<void> | void;
  /** For news that changes no state. Returns nothing if there can be none. */
  waitForNews?(seconds: number, signal: AbortSignal): Promise<unknown> | undefined;
  /** The Bridge is out of reach. */
  lose?(): void;
  onKey?(event: KeyboardEvent): void;
}
