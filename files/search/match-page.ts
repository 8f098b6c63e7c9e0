export interface Match {
  readonly path: string;
  readonly line: number;
  readonly text: string;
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
  readonly isMatch: boolean;
  readonly isCut: boolean;
}

export interface PageShape {
  readonly offset: number;
  readonly limit: number;
  readonly contextLines: number;
  /** No match is added once the page's text is this long. */
  readonly maxBytes: number;
}

/** Gathers one page of matches, with their context, from lines that come in order. */
export class MatchPage {
  readonly matches: Match[] = [];
  /** Whether there is a match after the page. */
  hasMore = false;
  readonly #shape: PageShape;
  #recent: Line[] = [];
  #passed = 0;
  #bytes = 0;

  constructor(shape: PageShape) {
    this.#shape = shape;
  }

  /** False once no later line can change the page. */
  add(next: Line): boolean {
    const { offset, limit, contextLines, maxBytes } = this.#shape;
    const isNear = ({ path, line }: Match | Line): boolean =>
      path === next.path && next.line - line <= contextLines;
    const shown = next.isCut ? `${next.text}…` : next.text;

    for (const match of contextLines > 0 ? this.matches.slice(-contextLines).filter(isNear) : []) {
      match.after?.push(this.#counted(shown));
    }
    this.#recent = this.#recent.filter(isNear);
    if (next.isMatch && this.#passed++ >= offset) {
      this.hasMore ||= this.matches.length === limit || this.#bytes >= maxBytes;
      if (!this.hasMore) this.#take(next);
    }
    this.#recent.push({ ...next, text: shown });

    const last = this.matches.at(-1);
    return !this.hasMore || (last?.path === next.path && next.line - last.line < contextLines);
  }

  #take({ path, line, text, revision, isCut }: Line): void {
    const before = this.#recent.map((earlier) => this.#counted(earlier.text));
    this.matches.push({
      path,
      line,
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
