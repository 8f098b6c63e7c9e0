import { openSync, unlinkSync } from 'node:fs';
import { systemCodeOf } from '../../../contract/errors.js';
import { writeError } from '../../../files/errors.js';
import { Pacer } from '../../../files/pacer.js';
import { nameOf, parentOf } from '../../../files/path.js';
import type { DirectoryHandle } from '../../../linux/directory-handle.js';
import { Flush } from '../../../linux/flush.js';
import type { Creation, ModeChange, MovePlan } from './plan-move.js';
import { type Directories, type Site, unlessAbsent, withDirectories } from './site.js';
import { create, publish, remove, succeeds, tempPathOf, writeTemp } from './write-entries.js';

/** Files are brought to disk together. A batch takes this much extra room, and one file more. */
const BATCH_BYTES = 2 ** 26;

export interface WriteOptions {
  /** Contents that need not be read from the store again, by hash. */
  readonly contents?: ReadonlyMap<string, Buffer>;
  /** Stops the move between two files. */
  readonly signal?: AbortSignal;
}

/**
 * A file gets its name only once its content is on disk. So a kill or a power cut at any point
 * leaves each path in a state that `planMove` takes up again. The caller holds the lease.
 */
export const writeMove = (site: Site, plan: MovePlan, options: WriteOptions = {}): Promise<void> =>
  withDirectories(site, (directories) => new Writer(site, directories, options).write(plan));

class Writer {
  readonly #site: Site;
  readonly #directories: Directories;
  readonly #options: WriteOptions;
  readonly #pacer: Pacer;

  constructor(site: Site, directories: Directories, options: WriteOptions) {
    this.#site = site;
    this.#directories = directories;
    this.#options = options;
    this.#pacer = new Pacer(options.signal);
  }

  async write({ unlocks, abandonedTemps, removals, creations, modes }: MovePlan): Promise<void> {
    const files = creations.filter(({ to }) => to.kind === 'file');
    const others = creations.filter(({ to }) => to.kind !== 'file');
    await this.#each(unlocks, setMode);
    this.#discard(abandonedTemps);
    await this.#each(removals, (parent, step) => remove(this.#site, parent, step));
    await this.#each(others, (parent, step) => {
      const { kind, hash } = step.to;
      create(parent, step, kind === 'link' && hash ? this.#site.objects.get(hash) : undefined);
    });
    for (const batch of inBatches(files)) await this.#writeFiles(batch);
    await this.#each(modes, setMode);

    const written = [...removals, ...creations].map(({ path }) => parentOf(path));
    await this.#flushDirectories(new Set([...written, ...modes.map(({ path }) => path)]));
  }

  async #writeFiles(files: readonly Creation[]): Promise<void> {
    const site = this.#site;
    const temps = files.map((step) => ({ path: step.path, step, temp: tempPathOf(step.path) }));
    const flush = new Flush(files.length);
    try {
      await this.#each(temps, async (parent, { step, temp }) => {
        const { hash = '', status } = step.to;
        const content =
          this.#options.contents?.get(hash) ?? site.objects.getContent(hash, status.size);
        await flush.add(await writeTemp(parent, nameOf(temp), step, content));
      });
      await flush.finish();
      await this.#each(temps, (parent, { step, temp }) =>
        publish(site, parent, nameOf(temp), step),
      );
    } catch (error) {
      this.#discard(temps.map(({ temp }) => temp));
      throw error;
    } finally {
      flush.close();
    }
  }

  async #each<Item extends { readonly path: string }>(
    items: readonly Item[],
    work: (parent: DirectoryHandle, item: Item) => void | Promise<void>,
  ): Promise<void> {
    for (const item of items) {
      if (this.#pacer.due) await this.#pacer.rest();
      this.#options.signal?.throwIfAborted();
      try {
        await work(this.#directories.open(parentOf(item.path)), item);
      } catch (error) {
        throw writeError(error, this.#site.folder, this.#site.show(item.path));
      }
    }
  }

  #discard(paths: readonly string[]): void {
    for (const path of paths) {
      succeeds(() => unlinkSync(this.#directories.open(parentOf(path)).pathOf(nameOf(path))));
    }
  }

  /** The changes are made and visible, so reporting a failure would make the caller repeat them. */
  async #flushDirectories(paths: ReadonlySet<string>): Promise<void> {
    const { log, folder } = this.#site;
    const warn = (error: unknown): void =>
      log.warn('directory_fsync_failed', { workdir: folder.alias, cause: systemCodeOf(error) });
    const flush = new Flush(paths.size);
    for (const path of paths) {
      try {
        const directory = unlessAbsent(() => this.#directories.open(path));
        if (directory) await flush.add(openSync(directory.path, 'r'));
      } catch (error) {
        warn(error);
      }
    }
    await flush.finish().catch(warn);
    flush.close();
  }
}

function setMode(parent: DirectoryHandle, { path, mode }: ModeChange): void {
  const handle = parent.openSubdirectory(nameOf(path));
  try {
    handle.chmod(mode);
  } finally {
    handle.close();
  }
}

function* inBatches(files: readonly Creation[]): Generator<Creation[]> {
  let [batch, bytes] = [[] as Creation[], 0];
  for (const file of files) {
    batch.push(file);
    bytes += file.to.status.size;
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
