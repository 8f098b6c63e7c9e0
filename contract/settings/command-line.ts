import { homedir } from 'node:os';
import parse from 'shell-quote/parse.js';
import { z } from 'zod';
import { text, type Value } from './values.js';

/** A program and its arguments. */
export type Words = readonly [program: string, ...args: string[]];

/** Splits a line that the owner wrote into words. Quotes and `~/` mean what they mean to a shell. */
export const commandLine: Value<Words> = text
  .refine((line) => !/["']/.test(line.replaceAll(QUOTED, '')), 'has a quote that is not closed')
  .refine((line) => !/^[“”‘’]|\s[“‘]/.test(line), 'takes plain quotes, not typographic ones')
  .transform((line, context): Words => {
    const [program, ...args] = needsShell(line) ? [] : wordsOf(line);
    if (program) return [program, ...args];
    context.addIssue(
      "must be a program and its arguments. It runs without a shell, so for &&, |, >, *, $ or NAME=VALUE, use a script or sh -c '…'",
    );
    return z.NEVER;
  });

const QUOTED = /\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs;

/** A shell expands `$` and backticks everywhere but in single quotes. */
const needsShell = (line: string): boolean =>
  /^\s*\w+=/.test(line) ||
  /[$`]/.test(line.replaceAll(QUOTED, (quoted) => (quoted.startsWith('"') ? quoted : ''))) ||
  /\n/.test(line.replaceAll(QUOTED, '')) ||
  parse(line).some((part) => typeof part !== 'string');

const wordsOf = (line: string): string[] =>
  parse(line)
    .filter((part) => typeof part === 'string')
    .map((word) => word.replace(/^~(?=\/)/, homedir));
