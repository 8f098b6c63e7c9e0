import type { TaskDiff } from '../../contract/changes.js';
import { ServerFsError } from '../../contract/errors.js';
import { Pacer } from '../../files/pacer.js';
import { isInsideCharacter } from '../../wire/utf8.js';
import type { Objects } from './objects.js';
import { patchOf, type ShownChange } from './patch.js';

// JSON can spell one byte in six, and the reply must still fit in a frame.
const PAGE_BYTES = 49_152;

/** A unified diff that is made a page at a time. It remembers where each patch so far begins. */
export class DiffPages {
  readonly #objects: Objects;
  readonly #changes: readonly ShownChange[];
  readonly #starts = [0];

  constructor(objects: Objects, changes: readonly ShownChange[]) {
    this.#objects = objects;
    this.#changes = changes;
  }

  /** The page that starts at the UTF-8 byte `offset`. Makes no patch past it. */
  async at(offset: number): Promise<Pick<TaskDiff, 'diff' | 'offset' | 'next_offset'>> {
    const pacer = new Pacer();
    const pieces: Buffer[] = [];
    let index = this.#starts.findLastIndex((start) => start <= offset);
    let length = this.#starts[index] ?? 0;
    for (const change of this.#changes.slice(index)) {
      if (length > offset + PAGE_BYTES) break;
      if (pacer.due) await pacer.rest();
      const patch = Buffer.from(patchOf(this.#objects, change));
      if (length + patch.length > offset) pieces.push(patch.subarray(Math.max(offset - length, 0)));
      length += patch.length;
      index += 1;
      this.#starts[index] = length;
    }

    const rest = Buffer.concat(pieces);
    if (offset > length || isInsideCharacter(rest, 0)) {
      throw new ServerFsError(
        'INVALID_REQUEST',
        `offset ${offset} is past the end of the diff or inside a character. Pass 0, or the last next_offset with the same path.`,
      );
    }
    let end = Math.min(rest.length, PAGE_BYTES);
    while (isInsideCharacter(rest, end)) end -= 1;
    const next_offset = end < rest.length ? offset + end : null;
    return { diff: rest.toString('utf8', 0, end), offset, next_offset };
  }
}
