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
import { readSettingsFile } from './agent-settings.js';
import { type Lender } from './lend.js';
import { dropBrokenCopy, type Login } from './logins.js';
import { entriesOf, linksIn, statusAt } from './look.js';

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
): Promise<FilledFolder> {
  const {
    real,
    settings = [],
    extensions = [],
    copies = {},
    logins = [],
    loginFolders = [],
  } = folder;
  mkdirSync(folder.private, { recursive: true, mode: 0o700 });
  const [isSetting, isExtension] = [compileGlobs(settings), compileGlobs(extensions)];
  const shown = entriesOf(real)
    .filter(({ name }) => isSetting(name) || isExtension(name) || loginFolders.includes(name))
    .filter(({ name }) => !logins.includes(name))
    .flatMap(({ name }) => {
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

  const copied = Object.entries(copies).flatMap(([name, source]) => {
    const content = forOneProject(readSettingsFile(source), root);
    writeWholeSync(join(folder.private, name), JSON.stringify(content), { flush: 'nothing' });
    return [content];
  });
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
    ],
    settings: [...shown.map(({ name }) => readSettingsFile(join(real, name))), ...copied],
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
