import { ServerFsError } from '../../contract/errors.js';
import type { DirectoryEntry } from '../../linux/directory-entries.js';
import type { Folder } from '../../settings/settings.js';
import { isVisible } from '../filters.js';
import { IgnoreRules } from '../ignore/rules.js';
import { LinkResolver } from '../links.js';
import { statEntry } from '../open.js';
import { nameOf, parentOf } from '../path.js';
import { type Next, type Walker, walk } from '../walk.js';
import type { FileGlob } from './file-glob.js';
import type { PassedOver } from './passed-over.js';

export interface Selection {
  readonly folder: Folder;
  readonly directory: string;
  readonly include: FileGlob | undefined;
  readonly exclude?: FileGlob | undefined;
  /** `unless_included` lets `include` bring back an ignored entry that it matches. */
  readonly skipIgnored: 'never' | 'unless_included' | 'always';
  readonly maxEntries: number;
  readonly passedOver: PassedOver;
  /** Is given the regular files in path order. It must apply the filters before it shows one. */
  readonly collect: Walker['collect'];
  /** Is told of all of a directory's regular files before any of them is collected. */
  readonly onFile?: (directory: string, isSelected: boolean) => void;
}

const VERSION_CONTROL = ['.git', '.hg', '.svn'];
/** Resolving is slow, so further links are counted whatever they lead to. */
const MAX_RESOLVED_LINKS = 100;

/** The ignore rules of find and search in a directory that was asked for by name. */
export const ignoreRulesIn = (folder: Folder, directory: string): IgnoreRules =>
  IgnoreRules.at(`${folder.root}/${directory}`, {
    overridingFiles: ['.rgignore', '.ignore'],
  }).admitted();

export interface SelectionReport {
  readonly capped: boolean;
  readonly skippedIgnoreFile: boolean;
}

/** Walks to the files that find or search should look at, and counts what it passes over. */
export async function selectFiles(
  selection: Selection,
  stop: AbortSignal,
): Promise<SelectionReport> {
  const selector = new Selector(selection);
  const { capped } = await walk(selection.folder, selection.directory, selector, stop).catch(
    (error: unknown) => {
      if (error !== stop.reason) throw error;
      return { capped: false };
    },
  );
  return { capped, skippedIgnoreFile: selector.skippedIgnoreFile };
}

class Selector implements Walker {
  readonly maxEntries: number;
  skippedIgnoreFile = false;
  readonly #selection: Selection;
  /** For each directory that is still to be entered, the rules of its parent. */
  readonly #parentRules = new Map<string, IgnoreRules>();
  /** Links whose own names do not match. They matter only if they lead to a directory. */
  readonly #otherLinks = new Set<string>();
  #resolvedLinks = 0;
  #rules: IgnoreRules | undefined;
  #directory = '';
  /** The way from the searched directory to the current one. */
  #parent = '';

  constructor(selection: Selection) {
    this.#selection = selection;
    this.maxEntries = selection.maxEntries;
  }

  enter(directory: string, entries: readonly DirectoryEntry[] | undefined): void {
    const { folder, directory: start, skipIgnored } = this.#selection;
    this.#directory = directory;
    this.#parent = `${directory}/`.slice(start.length).replace(/^\//, '');
    if (skipIgnored === 'never') return;

    const names = entries?.map(({ name }) => name);
    const inherited = this.#parentRules.get(directory)?.enter(nameOf(directory), names);
    this.#parentRules.delete(directory);
    this.#rules = inherited ?? ignoreRulesIn(folder, directory);
    this.skippedIgnoreFile ||= this.#rules.lacksFile;
    if (!this.#rules.isExcluded) return;
    const above = parentOf(this.#parent.slice(0, -1));
    if (this.#isBroughtBack(above && `${above}/`, nameOf(directory))) {
      this.#rules = this.#rules.admitted();
    }
  }

  select(path: string, entry: DirectoryEntry): boolean {
    if (entry.type === 'directory') return this.#selectsDirectory(path, entry.name);
    const isSelected = this.#selectsOther(path, entry);
    if (entry.type === 'file') this.#selection.onFile?.(this.#directory, isSelected);
    return isSelected;
  }

  collect(path: string, directory: string, name: string): Next | Promise<Next> {
    const isLink = this.#otherLinks.size > 0 && this.#otherLinks.delete(path);
    return isLink ? this.#countUnlessToFile(path) : this.#selection.collect(path, directory, name);
  }

  onUnreadable(directory: string): void {
    this.#selection.passedOver.add('unreadable', directory);
  }

  #selectsDirectory(path: string, name: string): boolean {
    const { folder, include, exclude, passedOver } = this.#selection;
    if (!isVisible(folder, path) || exclude?.matches(this.#parent, name)) return false;
    if (include?.mayMatchIn(`${this.#parent}${name}/`) === false) return false;
    if (VERSION_CONTROL.includes(name)) {
      passedOver.add('version_control', path);
      return false;
    }
    if (this.#passesOverIgnored(path, name, true)) return false;
    if (include?.matches(this.#parent, name)) passedOver.add('directory', path);
    if (this.#rules) this.#parentRules.set(path, this.#rules);
    return true;
  }

  #selectsOther(path: string, entry: DirectoryEntry): boolean {
    const { folder, include, exclude, passedOver } = this.#selection;
    const { name } = entry;
    const matches = include?.matches(this.#parent, name) ?? true;
    const mayHoldMatches = entry.type === 'link' && include?.mayMatchIn(`${this.#parent}${name}/`);
    if (!(matches || mayHoldMatches) || exclude?.matches(this.#parent, name)) return false;
    if (this.#passesOverIgnored(path, name, false)) return false;
    if (entry.type === 'file') return true;
    if (!matches && isVisible(folder, path) && this.#resolvedLinks++ < MAX_RESOLVED_LINKS) {
      this.#otherLinks.add(path);
      return true;
    }
    passedOver.add(entry.type === 'link' ? 'link' : 'special', path);
    return false;
  }

  /** A link that cannot be followed is counted, so a filtered target looks like a missing one. */
  async #countUnlessToFile(link: string): Promise<Next> {
    const { folder, passedOver } = this.#selection;
    try {
      if (statEntry(folder, await new LinkResolver(folder).resolve(link))?.isFile())
        return undefined;
    } catch (error) {
      if (!(error instanceof ServerFsError)) throw error;
    }
    passedOver.add('link', link);
    return undefined;
  }

  #passesOverIgnored(path: string, name: string, isDirectory: boolean): boolean {
    if (!this.#rules?.ignores(name, isDirectory)) return false;
    if (!this.#rules.isExcluded && this.#isBroughtBack(this.#parent, name)) return false;
    this.#selection.passedOver.add('ignored', path);
    return true;
  }

  #isBroughtBack(parent: string, name: string): boolean {
    const { skipIgnored, include } = this.#selection;
    return skipIgnored === 'unless_included' && !!include?.matches(parent, name);
  }
}
