import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Mount, readOnly } from '../linux/bubblewrap.js';
import { toSystemPath } from '../linux/names.js';
import { statusAt } from './look.js';

/** Where the sandbox shows the files that were made for it. */
export const STAGE_AT = '/run/serverfs';

const stagesIn = (stateDir: string): string => join(stateDir, 'sandbox/stages');

/** For a Bridge's start, when no sandbox of its own runs. */
export const removeStages = (stateDir: string): void =>
  rmSync(stagesIn(stateDir), { recursive: true, force: true });

/** The files that are made for one sandbox, which can only read them. */
export class Stage {
  readonly #folder: string;
  #count = 0;

  constructor(stateDir: string) {
    mkdirSync(stagesIn(stateDir), { recursive: true, mode: 0o700 });
    this.#folder = mkdtempSync(`${stagesIn(stateDir)}/`);
    mkdirSync(join(this.#folder, 'bin'));
    mkdirSync(join(this.#folder, 'denied-folder'), 0);
    this.write('denied-file', '', 0);
  }

  get mount(): Mount {
    return readOnly(STAGE_AT, this.#folder);
  }

  /** Gives the file's path on the machine. The sandbox has it at `name` below `STAGE_AT`. */
  write(name: string, content: string | Buffer, mode = 0o600): string {
    writeFileSync(join(this.#folder, name), content, { mode });
    return join(this.#folder, name);
  }

  append(name: string, content: string | Buffer): void {
    appendFileSync(join(this.#folder, name), content);
  }

  /** Shows `content` at a path of the sandbox. */
  show(at: string, content: string | Buffer, mode?: number): Mount {
    return readOnly(at, this.write(String(this.#count++), content, mode));
  }

  /** Shows a folder with these files, by their paths in it. */
  showFolder(at: string, files: readonly (readonly [string, Buffer, mode: number])[]): Mount {
    const folder = join(this.#folder, String(this.#count++));
    for (const [path, content, mode] of files) {
      mkdirSync(toSystemPath(dirname(join(folder, path))), { recursive: true });
      writeFileSync(toSystemPath(join(folder, path)), content, { mode });
    }
    return readOnly(at, folder);
  }

  /** Covers a path of the sandbox. `place` is what it has there now. Nothing, if that has gone. */
  hide(at: string, place = at): Mount[] {
    const name = coverFor(place);
    return name ? [readOnly(at, join(this.#folder, name))] : [];
  }

  remove(): Promise<void> {
    return rm(this.#folder, { recursive: true, force: true });
  }
}

/** The name of the stage's entry that can be mounted over `place`. */
export function coverFor(place: string): string | undefined {
  const status = statusAt(place);
  if (!status || status.isSymbolicLink()) return undefined;
  return status.isDirectory() ? 'denied-folder' : 'denied-file';
}
