import type { Log } from '../../contract/log.js';
import type { StillDirectories } from '../../linux/still-directories.js';
import type { HistorySettings } from '../../settings/settings.js';
import type { Room } from '../limits.js';
import type { Entry } from '../tree.js';
import type { Changes } from './changes.js';
import type { Objects } from './objects.js';

/** What snapshots, writes and sweeps need of a `History`, which itself depends on them. */
export interface Store {
  readonly settings: HistorySettings;
  readonly log: Log;
  readonly objects: Objects;
  readonly changes: Changes;
  readonly still: StillDirectories<Entry>;
  readonly exists: boolean;
  newRoom(): Room;
  use<T>(work: () => Promise<T>): Promise<T>;
}
