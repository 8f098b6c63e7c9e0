import { join } from 'node:path';
import type { FilterRules } from '../contract/filters.js';
import { refusalOf } from '../files/filters.js';
import { isWithin } from '../files/path.js';
import { RUNTIMES } from '../runtimes/registry.js';
import type { Folder } from '../settings/settings.js';
import { type IndexRules, TreeIndex } from './tree-index.js';

/** What the sandbox of one task hides and protects in a workdir. */
export interface Denial extends Pick<Folder, 'reservedPaths'> {
  /** The workdir's own and, if it has others, the submitting server's. */
  readonly filters: readonly FilterRules[];
  /** Paths in the workdir that the owner shares with the sandbox. */
  readonly shared: readonly string[];
}

/** Installed packages hold public certificates and the keys of their own tests. */
const DEPENDENCIES = /(?:^|\/)(?:node_modules|(?:site|dist)-packages)(?:\/|$)/;

/** The second and third matter where a home folder is served. */
const GIT_SETTINGS = ['.git', '.gitconfig', '.config/git'];
const SETTINGS = [
  ...GIT_SETTINGS,
  ...new Set(RUNTIMES.flatMap(({ home }) => home.projectSettings)),
];
const IS_SETTINGS = new RegExp(`(?:^|/)(?:${SETTINGS.join('|').replaceAll('.', '\\.')})$`);

/** `prefix` is the path in the workdir at which the indexed tree is shown. */
export function rulesFor({ filters, reservedPaths, shared }: Denial, prefix: string): IndexRules {
  const folders = filters.map((rules) => ({
    alias: '',
    root: '',
    reservedPaths: [],
    filters: { ...rules, allow_hidden: true },
  }));
  const inWorkdir = (path: string): string => (prefix ? join(prefix, path) : path);
  const isAmong = (list: readonly string[], path: string): boolean =>
    list.some((each) => isWithin(path, each));
  // The rest of a denied folder that holds a shared path is denied file by file.
  const isOpen = (path: string): boolean =>
    isAmong(shared, path) || shared.some((each) => isWithin(each, path));
  const isDenied = (path: string): boolean =>
    isAmong(reservedPaths, path) ||
    (folders.some((folder) => refusalOf(folder, path) === 'DENIED_PATH') && !isOpen(path));
  return {
    isDenied: (path) => isDenied(inWorkdir(path)),
    isSettings: (path) => IS_SETTINGS.test(path) && !isAmong(shared, inWorkdir(path)),
    isPassedOver: (path) => DEPENDENCIES.test(inWorkdir(path)) && !isDenied(inWorkdir(path)),
  };
}

/** Each index takes one of the user's inotify instances, and a watch for each directory. */
const MAX_IDLE_INDEXES = 8;

/** Keeps the indexes that were last used. */
export class Indexes {
  readonly #kept = new Map<string, { readonly index: TreeIndex; users: number }>();

  /** Call `release` once. */
  take(source: string, prefix: string, denial: Denial): { index: TreeIndex; release(): void } {
    const key = JSON.stringify([source, prefix, denial]);
    const kept = this.#kept.get(key) ?? {
      index: new TreeIndex(source, rulesFor(denial, prefix)),
      users: 0,
    };
    this.#kept.delete(key);
    this.#kept.set(key, kept);
    kept.users += 1;
    return {
      index: kept.index,
      release: () => {
        kept.users -= 1;
        this.closeIdle(MAX_IDLE_INDEXES);
      },
    };
  }

  closeIdle(spared = 0): void {
    const idle = [...this.#kept].filter(([, { users }]) => users === 0);
    for (const [key, { index }] of idle.slice(0, Math.max(0, idle.length - spared))) {
      index.close();
      this.#kept.delete(key);
    }
  }
}
