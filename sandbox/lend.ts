import { readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { isInside } from '../leases/is-inside.js';
import { type Mount, readOnly, writable } from '../linux/bubblewrap.js';
import { RUNTIMES } from '../runtimes/registry.js';
import { linksIn, statusAt } from './look.js';

/** The kernel's own limit on links in one path. */
const MAX_LINKS = 40;

/** Finds the mounts that make a path of the user's work in the sandbox as it does outside. */
export class Lender {
  /** With no link in it. */
  readonly home: string;
  readonly #workdirs: readonly string[];
  readonly #statuses = new Map<string, Stats | undefined>();

  constructor(home: string, workdirs: readonly string[]) {
    this.#workdirs = workdirs;
    this.home = this.resolve(home)?.real ?? home;
  }

  /**
   * Where `path` leads, and the links on the way. Its end need not exist. `undefined` if one of
   * the links is in a workdir, where a task could have aimed it at anything.
   */
  resolve(path: string): { readonly real: string; readonly links: Mount[] } | undefined {
    const links: Mount[] = [];
    let real = '/';
    const names = path.split('/');
    for (let name = names.shift(); name !== undefined; name = names.shift()) {
      const at = join(real, name);
      if (!this.#statusAt(at)?.isSymbolicLink()) {
        real = at;
        continue;
      }
      if (this.isInWorkdir(at) || links.length === MAX_LINKS) return undefined;
      const to = readlinkSync(at);
      links.push({ type: 'link', at, to });
      names.unshift(...to.split('/'));
      if (isAbsolute(to)) real = '/';
    }
    return { real, links };
  }

  /** A path that the owner named. Nothing, if it does not exist. */
  named(path: string, access: 'read' | 'write' = 'read'): Mount[] {
    const found = isAbsolute(path) ? this.resolve(path) : undefined;
    if (!found || !this.#statusAt(found.real)) return [];
    return [...found.links, (access === 'read' ? readOnly : writable)(found.real)];
  }

  /** A path that we came upon, as in `PATH`. It never opens a workdir, the whole home or /tmp. */
  found(path: string): Mount[] {
    const mounts = this.named(path);
    const real = mounts.at(-1)?.at ?? '/';
    const isTooWide = [this.home, '/tmp', '/var/tmp', '/run'].some((wide) => isInside(wide, real));
    return isTooWide || this.isInWorkdir(real) ? [] : mounts;
  }

  /** A folder of programs, with their libraries, and with what the links in it lead to. */
  programFolder(path: string): Mount[] {
    const mounts = this.found(path);
    const real = mounts.at(-1)?.at;
    if (real === undefined) return [];
    const linked = linksIn(real).flatMap((link) => this.#installed(this.found(link)));
    return [...mounts, ...this.#librariesBeside(real), ...linked];
  }

  /** A program that the owner named, with the installation or the project that it is part of. */
  program(path: string): Mount[] {
    const mounts = this.named(path);
    const real = mounts.at(-1)?.at;
    return real === undefined ? [] : [...this.#installed(mounts), ...this.#projectAround(real)];
  }

  isInWorkdir(path: string): boolean {
    return this.#workdirs.some((root) => isInside(path, root));
  }

  /** Most paths begin alike, and most of those that are asked for are not there. */
  #statusAt(path: string): Stats | undefined {
    if (!this.#statuses.has(path)) {
      const mayExist = path === '/' || this.#statusAt(dirname(path)) !== undefined;
      this.#statuses.set(path, mayExist ? statusAt(path) : undefined);
    }
    return this.#statuses.get(path);
  }

  #installed(mounts: readonly Mount[]): Mount[] {
    const real = mounts.at(-1)?.at;
    if (real === undefined) return [];
    // npm puts a package's dependencies beside it.
    const modules = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
    return [...mounts, ...(modules ? this.named(modules) : this.#librariesBeside(dirname(real)))];
  }

  /** Not `share` in ~/.local, nor anything in the home itself, since those hold the user's data. */
  #librariesBeside(folder: string): Mount[] {
    const prefix = dirname(folder);
    if (!/^s?bin$/.test(basename(folder)) || prefix === this.home) return [];
    const names = basename(prefix) === '.local' ? LIBRARIES : [...LIBRARIES, ...BESIDE_LIBRARIES];
    return names.flatMap((name) => this.found(join(prefix, name)));
  }

  #projectAround(path: string): Mount[] {
    if (path.includes('/node_modules/')) return [];
    for (let folder = path; folder !== '/' && folder !== this.home; folder = dirname(folder)) {
      if (MANIFESTS.some((name) => statusAt(join(folder, name)))) return this.found(folder);
    }
    return [];
  }
}

const LIBRARIES = ['lib', 'lib64', 'libexec', 'include'];
const BESIDE_LIBRARIES = [
  'share',
  'pyvenv.cfg',
  ...RUNTIMES.flatMap(({ home }) => home.besideProgram ?? []),
];
const MANIFESTS = ['package.json', 'pyproject.toml'];
