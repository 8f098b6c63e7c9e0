import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Fingerprint, fingerprintOf, fingerprints } from '../contract/logins.js';
import { writeWholeSync } from '../linux/write-whole.js';
import { readSettingsFile } from './agent-settings.js';

/** An agent renews a few tokens a day, and the earlier ones expire. */
const MAX_KNOWN = 128;

/** The logins and keys that sandboxes have been given. A task may have left any of them in a file. */
export class KnownLogins {
  /** The most recently used are last. */
  all: readonly Fingerprint[];
  readonly #file: string;

  constructor(stateDir: string) {
    this.#file = join(stateDir, 'sandbox/known-logins.json');
    this.all = fingerprints.safeParse(readSettingsFile(this.#file)).data ?? [];
  }

  add(values: readonly string[]): void {
    const added = [...new Set(values)].map(fingerprintOf);
    const others = this.all.filter(({ hash }) => added.every((each) => each.hash !== hash));
    const isAnyNew = others.length + added.length > this.all.length;
    this.all = [...others, ...added].slice(-MAX_KNOWN);
    if (!isAnyNew) return;
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    writeWholeSync(this.#file, JSON.stringify(this.all), { flush: 'nothing' });
  }
}
