import type { History } from '../history/history.js';
import type { Store } from '../persistence/store.js';
import type { BridgeSettings } from '../settings/settings.js';

export interface CopyServices {
  readonly settings: BridgeSettings;
  readonly store: Store;
  readonly history: History;
}
