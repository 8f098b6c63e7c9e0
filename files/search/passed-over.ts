import type { Folder } from '../../settings/settings.js';
import { isVisible } from '../filters.js';

/** Every reason for which find or search does not look at an entry, apart from the filters. */
const REASONS = [
  'ignored',
  'link',
  'binary',
  'no_text',
  'scanned_pages',
  'too_large',
  'other_encoding',
  'unreadable',
  'special',
  'directory',
  'version_control',
] as const;

export type Reason = (typeof REASONS)[number];

export interface Tally {
  readonly reason: Reason;
  count: number;
  readonly example: string;
}

/** Counts what was not looked at. What the filters hide is never counted. */
export class PassedOver {
  readonly #folder: Folder;
  readonly #tallies = new Map<Reason, Tally>();

  constructor(folder: Folder) {
    this.#folder = folder;
  }

  add(reason: Reason, path: string): void {
    if (!isVisible(this.#folder, path)) return;
    const tally = this.#tallies.get(reason) ?? { reason, count: 0, example: path };
    tally.count += 1;
    this.#tallies.set(reason, tally);
  }

  get tallies(): Tally[] {
    return REASONS.flatMap((reason) => this.#tallies.get(reason) ?? []);
  }
}
