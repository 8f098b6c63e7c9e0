import { ServerFsError } from '../../contract/errors.js';
import type { Folder } from '../../settings/settings.js';
import { isVisible } from '../filters.js';
import { IgnoreRules } from '../ignore/rules.js';
import { LinkResolver } from '../links.js';
import { statEntry } from '../open.js';
import { nameOf, parentOf } from '../path.js';
import { type Entry, type Next, type Walker, walkFolder } from '../walk.js';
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
  /** Sees every regular file as its directory is listed, and says whether to `visit` it. */
  list(file: Entry, directory: string, isSelected: boolean): boolean;
  /** Sees those files, and each directory before it is entered, in path order. */
  visit(entry: Entry): Next | Promise<Next>;
}

export const VERSION_CONTROL = ['.git', '.hg', '.svn'];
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

/**
 * Walks to the files that find or search should look at, and counts what it passes over. It filters
 * only directories, so the caller must apply the filters before it shows a file.
 */
export async function selectFiles(
  selection: Selection,
  stop: AbortSignal,
): Promise<SelectionReport> {
  const selector = new Selector(selection);
  const options = { start: selection.directory, signal: stop };
  const { capped } = await walkFolder(selection.folder, selector, options).catch(
    (error: unknown) => {
      if (error !== stop.reason) throw error;
      return { capped: false };
    },
  );
  return { capped, skippedIgnoreFile: selector.skippedIgnoreFile };
}

class Selector implements Walker<IgnoreRules | undefined> {
  readonly maxEntries: number;
  skippedIgnoreFile = false;
  readonly #selection: Selection;
  #resolvedLinks = 0;
  #rules: IgnoreRules | undefined;
  #directory = '';
  /** The way from the searched directory to the current one. */
  #parent = '';

  constructor(selection: Selection) {
    this.#selection = selection;
    this.maxEntries = selection.maxEntries;
  }

  enter(
    { path: directory, names }: { path: string; names: string[] | undefined },
    parentRules: IgnoreRules | undefined,
  ): IgnoreRules | undefined {
    const { folder, directory: start, skipIgnored } = this.#selection;
    this.#directory = directory;
    this.#parent = `${directory}/`.slice(start.length).replace(/^\//, '');
    if (skipIgnored === 'never') return undefined;

    this.#rules = parentRules?.enter(nameOf(directory), names) ?? ignoreRulesIn(folder, directory);
    this.skippedIgnoreFile ||= this.#rules.lacksFile;
    if (!this.#rules.isExcluded) return this.#rules;
    const above = parentOf(this.#parent.slice(0, -1));
    if (this.#isBroughtBack(above && `${above}/`, nameOf(directory))) {
      this.#rules = this.#rules.admitted();
    }
    return this.#rules;
  }

  select(entry: Entry): boolean {
    if (entry.type === 'directory') return this.#selectsDirectory(entry);
    const isSelected = this.#selectsOther(entry);
    if (entry.type !== 'file') return isSelected;
    return this.#selection.list(entry, this.#directory, isSelected);
  }

  visit(entry: Entry): Next | Promise<Next> {
    return entry.type === 'link'
      ? this.#countUnlessToFile(entry.path)
      : this.#selection.visit(entry);
  }

  onUnreadable(directory: string): void {
    this.#selection.passedOver.add('unreadable', directory);
  }

  #selectsDirectory({ path, name }: Entry): boolean {
    const { folder, include, exclude, passedOver } = this.#selection;
    if (!isVisible(folder, path) || exclude?.matches(this.#parent, name)) return false;
    if (include?.mayMatchIn(`${this.#parent}${name}/`) === false) return false;
    if (VERSION_CONTROL.includes(name)) {
      passedOver.add('version_control', path);
      return false;
    }
    if (this.#passesOverIgnored(path, name, true)) return false;
    if (include?.matches(this.#parent, name)) passedOver.add('directory', path);
    return true;
  }

  #selectsOther(entry: Entry): boolean {
    const { folder, include, exclude, passedOver } = this.#selection;
    const { path, name } = entry;
    const matches = include?.matches(this.#parent, name) ?? true;
    const mayHoldMatches = entry.type === 'link' && include?.mayMatchIn(`${this.#parent}${name}/`);
    if (!(matches || mayHoldMatches) || exclude?.matches(this.#parent, name)) return false;
    if (this.#passesOverIgnored(path, name, false)) return false;
    if (entry.type === 'file') return true;
    // A link whose own name does not match matters only if it leads to a directory.
    if (!matches && isVisible(folder, path) && this.#resolvedLinks++ < MAX_RESOLVED_LINKS)
      return true;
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
