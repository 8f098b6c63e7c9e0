// An Office file is a ZIP archive of XML parts that refer to each other (ECMA-376, part 2).

import { posix } from 'node:path';
import { type Entry, fromBufferPromise, type ZipFile } from 'yauzl';
import { inMib } from '../../../contract/limits.js';
import { LIMITS, Unreadable } from '../../job.js';
import { type Consume, type Element, findAll, parseXml } from './xml.js';

interface Archive {
  readonly zip: ZipFile;
  /** By path, in lower case. */
  readonly entries: ReadonlyMap<string, Entry>;
  inflatedBytes: number;
}

export class Part {
  readonly #archive: Archive;
  readonly #path: string;
  #relationships: Promise<Element[]> | undefined;

  /** The archive itself, which refers to its main part. */
  static async open(bytes: Buffer): Promise<Part> {
    const zip = await fromBufferPromise(bytes);
    const entries = new Map<string, Entry>();
    for await (const entry of zip.eachEntry()) {
      entries.set(`/${entry.fileName.toLowerCase()}`, entry);
    }
    return new Part({ zip, entries, inflatedBytes: 0 }, '/');
  }

  private constructor(archive: Archive, path: string) {
    this.#archive = archive;
    this.#path = path;
  }

  async read(consume?: Consume): Promise<Element> {
    const entry = this.#entry;
    if (!entry) throw new Unreadable('is damaged: a part of it is missing.');
    // yauzl fails as soon as an entry inflates past the size that it states.
    this.#archive.inflatedBytes += entry.uncompressedSize;
    if (this.#archive.inflatedBytes > LIMITS.inflatedBytes) {
      throw new Unreadable(`inflates to over ${inMib(LIMITS.inflatedBytes)}. Split it up.`);
    }
    return parseXml(await this.#archive.zip.openReadStreamPromise(entry), consume);
  }

  /** The parts that this one refers to by an id, or by a type such as `styles`. */
  async related(idOrType: string | undefined): Promise<Part[]> {
    const { dir, base } = posix.parse(this.#path);
    const list = new Part(this.#archive, posix.join(dir, '_rels', `${base}.rels`));
    if (!list.#entry) return [];
    this.#relationships ??= list.read().then((top) => findAll(top, 'Relationship'));
    return (await this.#relationships)
      .map(({ attributes }) => attributes)
      .filter(({ Id, Type }) => Id === idOrType || Type?.endsWith(`/${idOrType}`))
      .filter(({ TargetMode }) => TargetMode !== 'External')
      .map(({ Target = '' }) => new Part(this.#archive, posix.resolve(dir, Target)));
  }

  /** The content of the first of those parts. */
  async readRelated(idOrType: string | undefined, consume?: Consume): Promise<Element | undefined> {
    const [part] = await this.related(idOrType);
    return part?.read(consume);
  }

  get #entry(): Entry | undefined {
    return this.#archive.entries.get(this.#path.toLowerCase());
  }
}
