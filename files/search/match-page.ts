export interface Match {
  readonly path: string;
  readonly line?: number;
  /** In a document: the page, heading, sheet or slide. */
  readonly where?: string;
  readonly text?: string;
  readonly revision: string;
  readonly text_truncated?: true;
  readonly before?: string[];
  readonly after?: string[];
}

export interface Line {
  readonly path: string;
  readonly line: number;
  readonly text: string;
  readonly revision: string;
  readonly where: string | undefined;
  readonly isMatch: boolean;
  readonly isCut: boolean;
}

export interface PageShape {
  readonly offset: number;
  readonly limit: number;
  readonly contextLines: number;
  /** Each file is given once, with no line. */
  readonly filesOnly: boolean;
  /** No match is added once the page's text is this long. */
  readonly maxBytes: number;
}

/** Counting costs a read of each file that matches, so it stops here or past the page. */
const MAX_COUNTED = 1000;

/** Gathers one page of matches, with their context, from lines that come in order. */
export class MatchPage {
  readonly matches: Match[] = [];
  /** Whether there is a match after the page. */
  hasMore = false;
  /** How many matches have come, before and after the page too. */
  total = 0;
  /** No later line is wanted. */
  isDone = false;
  readonly #shape: PageShape;
  #recent: Line[] = [];
  #bytes = 0;

  constructor(shape: PageShape) {
    this.#shape = shape;
  }

  add(next: Line): void {
    const { offset, limit, contextLines, maxBytes } = this.#shape;
    const isNear = ({ path, line = 0 }: Match | Line): boolean =>
      path === next.path && next.line - line <= contextLines;
    const shown = next.isCut ? `${next.text}…` : next.text;

    for (const match of contextLines > 0 ? this.matches.slice(-contextLines).filter(isNear) : []) {
      match.after?.push(this.#counted(shown));
    }
    this.#recent = this.#recent.filter(isNear);
    if (next.isMatch && this.total++ >= offset) {
      this.hasMore ||= this.matches.length === limit || this.#bytes >= maxBytes;
      if (!this.hasMore) this.#take(next);
    }
    this.#recent.push({ ...next, text: shown });

    const last = this.matches.at(-1);
    const lacksContext = last?.path === next.path && next.line - (last.line ?? 0) < contextLines;
    this.isDone = this.hasMore && this.total >= MAX_COUNTED && !lacksContext;
  }

  #take({ path, line, where, text, revision, isCut }: Line): void {
    if (this.#shape.filesOnly) return void this.matches.push({ path, revision });
    const before = this.#recent.map((earlier) => this.#counted(earlier.text));
    this.matches.push({
      path,
      line,
      ...(where && { where }),
      text: this.#counted(text),
      revision,
      ...(isCut && { text_truncated: true }),
      ...(this.#shape.contextLines > 0 && { before, after: [] }),
    });
  }

  #counted(text: string): string {
    this.#bytes += Buffer.byteLength(text);
    return text;
  }
}
