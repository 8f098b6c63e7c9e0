import type { Store } from '../../persistence/store.js';
import type { BridgeSettings } from '../../settings/settings.js';
import type { Snapshots } from '../snapshots/snapshots.js';

/** What the work on private copies needs of the Bridge. */
export interface CopyServices {
  readonly settings: BridgeSettings;
  readonly store: Store;
  readonly snapshots: Snapshots;
}
