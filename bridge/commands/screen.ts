// oxlint-disable no-control-regex
import { eastAsianWidth } from 'get-east-asian-width';

/** A longer line cannot be redrawn, which bounds the cost of each move of the cursor. */
export const SCREEN_COLUMNS = 1024;
const SCREEN_ROWS = 100;

/** Text, a control sequence, a string such as a title, another escape, or a control: see ECMA-48. */
const TOKEN =
  /([\P{Cc}\t\n]+)|\x1b\[([0-?]*)[ -/]*([@-~]?)|\x1b[\]PX^_][^\x07\x1b\n]*\x07?|\x1b[ -/]*[0-~]?|./gsu;
const UNFINISHED = /^(?:\r|\x1b\[[0-?]{0,64}[ -/]{0,8}|\x1b[ -/]{0,8})$|^\x1b[\]PX^_](?=[^\x07]*$)/;

/**
 * The lines that a terminal would show for a program's output. Unlike a terminal emulator, it keeps
 * tabs, wraps no line, and loses nothing when the program clears the screen.
 */
export class Screen {
  /** The rows above the cursor, the two parts of its own row, and the rows below, nearest last. */
  #above: string[] = [];
  #left = '';
  #right = '';
  #below: string[] = [];
  #takenRows = 0;
  #redraws = false;
  #saved = { row: 0, column: 0 };
  /** The start of a sequence that the next chunk completes. */
  #pending = '';

  write(chunk: string): void {
    const output = (this.#pending + chunk).replaceAll('\r\n', '\n');
    this.#pending = '';
    for (const { 0: token, 1: text, 2: parameters, 3: action, index } of output.matchAll(TOKEN)) {
      const isLast = index + token.length === output.length;
      const unfinished = isLast ? UNFINISHED.exec(token) : null;
      if (unfinished) this.#pending = unfinished[0];
      else if (text) this.#print(text);
      else this.#obey(action ? `[${action}` : token, parameters ?? '');
    }
  }

  /** Removes the lines that can no longer change: all finished ones, unless the program redraws. */
  takeLines(): string {
    const kept = this.#redraws ? SCREEN_ROWS - this.#below.length : 0;
    const lines = this.#above.splice(0, this.#above.length - Math.max(kept, 0));
    this.#takenRows += lines.length;
    return lines.length > 0 ? `${lines.join('\n')}\n` : '';
  }

  /** What was not taken yet. */
  get text(): string {
    const rows = [...this.#above, this.#left + this.#right, ...this.#below.toReversed()];
    // Erased rows below the cursor are no part of the text.
    while (rows.length > this.#above.length + 1 && !rows.at(-1) && !rows.at(-2)) rows.pop();
    return rows.join('\n');
  }

  /** The length of the cursor's line so far. */
  get lineLength(): number {
    return this.#left.length;
  }

  /** Starts again with only `text`, the end of a line that is too long to hold. */
  restartWith(text: string): void {
    [this.#above, this.#left, this.#right, this.#below] = [[], text, '', []];
  }

  #print(text: string): void {
    for (const [index, line] of text.split('\n').entries()) {
      if (index > 0) this.#newLine();
      if (this.#right && line) this.#erase(columnsOf(line));
      this.#left += line;
    }
  }

  #newLine(): void {
    this.#above.push(this.#left + this.#right);
    this.#left = '';
    this.#right = this.#below.pop() ?? '';
  }

  #obey(control: string, parameters: string): void {
    const mode = Number.parseInt(parameters, 10) || 0;
    const count = mode || 1;
    // Programs hide the cursor before they draw a first frame.
    if (control === '[l' && parameters === '?25') this.#redraws = true;
    switch (control) {
      case '\r':
        return this.#move(0, () => 0);
      case '\b':
      case '[D':
        return this.#move(0, (column) => column - count);
      case '[C':
        return this.#move(0, (column) => column + count);
      case '[G':
        return this.#move(0, () => count - 1);
      case '[A':
      case '[B':
        return this.#move(control === '[A' ? -count : count, (column) => column);
      case '[F':
      case '[E':
        return this.#move(control === '[F' ? -count : count, () => 0);
      case '[K':
        return this.#eraseLine(mode);
      case '[J':
        if (mode !== 0) return undefined;
        this.#below = this.#below.map(() => '');
        return this.#eraseLine(0);
      case '\x1b7':
      case '[s':
        return this.#save();
      case '\x1b8':
      case '[u':
        return this.#move(this.#saved.row - this.#row, () => this.#saved.column);
      case '\f':
      case '\v':
        return this.#newLine();
      case '\x1bc':
      case '[H':
      case '[f':
        return this.#startPage();
      default:
        return undefined;
    }
  }

  get #row(): number {
    return this.#takenRows + this.#above.length;
  }

  #save(): void {
    this.#redraws = true;
    this.#saved = { row: this.#row, column: columnsOf(this.#left.slice(0, SCREEN_COLUMNS)) };
  }

  /** What was on the screen stays above, as it would in a terminal's history. */
  #startPage(): void {
    while (this.#below.length > 0) this.#newLine();
    if (this.#left || this.#right) this.#newLine();
    this.#takenRows = -this.#above.length;
  }

  #move(rows: number, toColumn: (column: number) => number): void {
    if (this.#left.length + this.#right.length > SCREEN_COLUMNS) this.#newLine();
    const column = Math.min(Math.max(toColumn(columnsOf(this.#left)), 0), SCREEN_COLUMNS - 1);
    let line = this.#left + this.#right;
    for (let up = rows; up < 0 && this.#row > 0 && this.#below.length < SCREEN_ROWS; up++) {
      this.#redraws = true;
      this.#below.push(line);
      // A line that was taken cannot change, so its new version follows it.
      if (this.#above.length === 0) this.#takenRows -= 1;
      line = this.#above.pop() ?? '';
    }
    for (let down = rows; down > 0 && this.#below.length > 0; down--) {
      this.#above.push(line);
      line = this.#below.pop() ?? '';
    }
    [this.#left, this.#right] = splitAt(line, column);
  }

  /** Mode 0 erases from the cursor, 1 up to it, and 2 the whole line. */
  #eraseLine(mode: number): void {
    if (mode === 1) {
      this.#erase(1);
      this.#right &&= ` ${this.#right}`;
    } else this.#right = '';
    if (mode > 0) this.#left = ' '.repeat(Math.min(columnsOf(this.#left), SCREEN_COLUMNS));
  }

  /** Removes this many columns to the right of the cursor. */
  #erase(columns: number): void {
    const [erased, rest] = splitAt(this.#right, Math.min(columns, columnsOf(this.#right)));
    const halfOfWide = ' '.repeat(Math.max(columnsOf(erased) - columns, 0));
    this.#right = halfOfWide + rest;
  }
}

const NOT_ASCII = /[^\0-~]/;
const NO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}]/u;

const widthOf = (character: string): number =>
  NO_WIDTH.test(character) ? 0 : eastAsianWidth(character.codePointAt(0) ?? 0);

function columnsOf(text: string): number {
  if (!NOT_ASCII.test(text)) return text.length;
  let columns = 0;
  for (const character of text) columns += widthOf(character);
  return columns;
}

/** The text before a column, padded to reach it, and the text from there on. */
function splitAt(text: string, column: number): [string, string] {
  if (!NOT_ASCII.test(text)) return [text.slice(0, column).padEnd(column), text.slice(column)];
  let [at, columns] = [0, 0];
  for (const character of text) {
    const width = widthOf(character);
    if (columns >= column && width > 0) break;
    columns += width;
    at += character.length;
  }
  return [text.slice(0, at) + ' '.repeat(Math.max(column - columns, 0)), text.slice(at)];
}
