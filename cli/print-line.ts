import { harmlessLine } from '../wire/harmless.js';

/** Tells the person at the terminal one thing, on one line of stderr. */
export function printLine(message: string): void {
  process.stderr.write(`serverfs: ${harmlessLine(message.trim().replace(/\n\s*/g, ' '))}\n`);
}
