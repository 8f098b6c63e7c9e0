import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Environment } from '../contract/environment.js';
import { compileGlobs } from '../files/glob.js';
import { removeTree } from '../files/remove-tree.js';
import { isInside } from '../leases/is-inside.js';
import { type Mount, readOnly, writable } from '../linux/bubblewrap.js';
import { writeWholeSync } from '../linux/write-whole.js';
import type { AgentFolder, AgentHome } from '../runtimes/agent-home.js';
import { programsNamedIn, readSettingsFile } from './agent-settings.js';
import type { Lender } from './lend.js';
import { dropBrokenCopy, type Login } from './logins.js';
import { entriesOf, linksIn, statusAt } from './look.js';
import { filesNamedIn, importsOf } from './named-files.js';

/** One of an agent's folders, with the private one that takes its place. */
export interface PlacedFolder extends AgentFolder {
  /** The user's own, with no link in the path. It need not exist. */
  readonly real: string;
  readonly private: string;
  readonly links: readonly Mount[];
}

/** `store` holds what lasts between the tasks of this agent in one workdir. */
export const placeFolders = (
  home: AgentHome,
  lender: Lender,
  env: Environment,
  store: string,
): PlacedFolder[] =>
  home.folders(lender.home, env).flatMap((folder, index) => {
    const found = lender.resolve(folder.path);
    return found ? [{ ...folder, ...found, private: join(store, String(index)) }] : [];
  });

export interface FilledFolder {
  readonly own: readonly Mount[];
  readonly lent: readonly Mount[];
  /** The content of its settings files. */
  readonly settings: readonly unknown[];
  readonly logins: readonly (Login & { readonly at: string })[];
}

/** Makes a private folder ready for a task in the workdir at `root`. */
export async function fillFolder(
  folder: PlacedFolder,
  lender: Lender,
  root: string,
  env: Environment,
): Promise<FilledFolder> {
  const { real, settings = [], extensions = [], copies = {}, fileKeys = [] } = folder;
  const { logins = [], loginFolders = [], sessions } = folder;
  mkdirSync(folder.private, { recursive: true, mode: 0o700 });
  const [isSetting, isExtension] = [compileGlobs(settings), compileGlobs(extensions)];
  const names = entriesOf(real).flatMap(({ name }) => (logins.includes(name) ? [] : [name]));
  const isListed = (name: string): boolean =>
    isSetting(name) || isExtension(name) || loginFolders.includes(name);
  const listed = names.filter(isListed).map((name) => join(real, name));
  const copied = Object.entries(copies).map(
    ([name, source]) => [name, forOneProject(readSettingsFile(source), root)] as const,
  );
  const contents = [...listed.map(readSettingsFile), ...copied.map(([, content]) => content)];

  const files = [...filesNamedIn(contents, fileKeys, real, lender), ...importsOf(listed, lender)];
  const programs = programsNamedIn(contents, lender.home, env).filter(
    (path) => !lender.isInWorkdir(path),
  );
  // A subfolder with such a file is shown whole, since a hook needs the scripts beside it.
  const needed = [...files, ...programs].flatMap((path) => lender.named(path));
  const isNeeded = (name: string): boolean =>
    name !== sessions && needed.some(({ at }) => isInside(at, join(real, name)));
  const shown = names
    .filter((name) => isListed(name) || isNeeded(name))
    .flatMap((name) => {
      const from = lender.named(join(real, name)).at(-1)?.at;
      return from === undefined ? [] : [{ name, from }];
    });

  // What is left is at most a mount point, of the right type for what will cover it.
  for (const { name, isLink } of entriesOf(folder.private)) {
    const path = join(folder.private, name);
    const from = shown.find((each) => each.name === name)?.from;
    const isFit =
      from && !isLink && statusAt(from)?.isDirectory() === statusAt(path)?.isDirectory();
    const isForeign = (name in copies || logins.includes(name)) && !statusAt(path)?.isFile();
    if (from ? !isFit : isSetting(name) || isForeign) await removeTree(path);
  }

  for (const [name, content] of copied)
    writeWholeSync(join(folder.private, name), JSON.stringify(content), { flush: 'nothing' });
  const placedLogins = logins.map((name) => ({
    real: join(real, name),
    folder: realpathSync(folder.private),
    at: join(real, name),
  }));
  placedLogins.forEach(dropBrokenCopy);
  return {
    own: [
      writable(real, folder.private),
      ...shown.map(({ name, from }) =>
        (loginFolders.includes(name) ? writable : readOnly)(join(real, name), from),
      ),
    ],
    // Skills and the like are often links into a folder of dotfiles.
    lent: [
      ...folder.links,
      ...shown
        // A task can leave a link to anywhere in a folder that it may write.
        .filter(({ name }) => !loginFolders.includes(name))
        .flatMap(({ from }) => linksIn(from))
        .flatMap((link) => lender.found(link)),
      ...files.flatMap((path) => lender.named(path)),
      ...programs.flatMap((path) => lender.program(path)),
    ],
    settings: contents,
    logins: placedLogins,
  };
}

const byProject = z.looseObject({ projects: z.record(z.string(), z.unknown()).optional() });

/** Leaves out what a file says of other projects, such as their prompts and MCP servers. */
function forOneProject(content: unknown, root: string): object {
  const { projects = {}, ...rest } = byProject.safeParse(content).data ?? {};
  const own = Object.entries(projects).filter(([path]) => isInside(path, root));
  return own.length > 0 ? { ...rest, projects: Object.fromEntries(own) } : rest;
}
