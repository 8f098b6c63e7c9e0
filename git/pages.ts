// Cuts a view into pages. Git cannot start in the middle of a status or a patch, so a reader who
// goes past the first page has the following ones made at once, and kept for a short while.

export type Page<Fields> = Fields & { next_offset?: number };

export interface Paging<Item, Fields> {
  /** Every item from the first, in batches. */
  readonly items: AsyncIterable<readonly Item[]> | Iterable<readonly Item[]>;
  /** An item as the reply has it. It is called only for the items of a page. */
  readonly present?: (item: Item) => Item;
  /** The reply for some items. Its other fields take room from them. */
  readonly toFields: (items: Item[], isFirst: boolean) => Fields;
}

export const PAGE_FILES = 200;
const PAGE_CHARACTERS = 48_000;

/** The pages from `offset` on, each with at most `limit` items, and at least one if there is any. */
export async function* cutIntoPages<Item, Fields extends object>(
  { items, present = (item) => item, toFields }: Paging<Item, Fields>,
  { offset, limit }: { readonly offset: number; readonly limit: number },
): AsyncGenerator<Page<Fields>, void, void> {
  let [start, position] = [offset, 0];
  let page: Item[] = [];
  let size = sizeOf(toFields([], start === 0));
  for await (const batch of items) {
    for (const raw of batch) {
      if (position++ < offset) continue;
      const item = present(raw);
      const itemSize = sizeOf(item);
      if (page.length >= limit || (page.length > 0 && size + itemSize > PAGE_CHARACTERS)) {
        yield { next_offset: position - 1, ...toFields(page, start === 0) };
        [start, page, size] = [position - 1, [], sizeOf(toFields([], false))];
      }
      page.push(item);
      size += itemSize;
    }
  }
  yield toFields(page, start === 0);
}

/** For a reply's `files`: the first, as many as take a third of a page, with a note on the rest. */
export function someFiles<File>(notes: Set<string>, all: readonly File[]): File[] {
  let size = 0;
  const files = all
    .slice(0, PAGE_FILES)
    .filter((file) => (size += sizeOf(file)) <= PAGE_CHARACTERS / 3);
  if (files.length < all.length) notes.add(`\`files\` has ${files.length} of ${all.length}.`);
  return files;
}

const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

export const MAX_PAGES_AHEAD = 200;
const MAX_READERS = 4;
const KEPT_MS = 60_000;

/** Pages that were made ahead, for readers who are known by a key. Each is given once, in order. */
export class PagesAhead<Reply extends { next_offset?: number }> {
  readonly #readers = new Map<string, { offset?: number; pages: Reply[]; timer: NodeJS.Timeout }>();

  take(key: string, offset: number): Reply | undefined {
    const reader = this.#readers.get(key);
    this.#forget(key);
    return reader?.offset === offset ? this.give(key, reader.pages) : undefined;
  }

  /** Gives the first of `pages`, and keeps the others. */
  give(key: string, [first, ...pages]: readonly Reply[]): Reply | undefined {
    this.#forget(key);
    if (pages.length === 0) return first;
    const timer = setTimeout(() => this.#forget(key), KEPT_MS).unref();
    this.#readers.set(key, { offset: first?.next_offset, pages, timer });
    for (const oldest of [...this.#readers.keys()].slice(0, -MAX_READERS)) this.#forget(oldest);
    return first;
  }

  #forget(key: string): void {
    clearTimeout(this.#readers.get(key)?.timer);
    this.#readers.delete(key);
  }
}
