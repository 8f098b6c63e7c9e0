import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { messageOf } from '../../contract/errors.js';

export interface Question<T> {
  readonly text: string;
  /** What Enter alone stands for, as it would be typed. */
  readonly fallback: string;
  /** Throws an error that says what is wrong, and the question is asked again. */
  readonly parse: (typed: string) => T | Promise<T>;
  readonly isSecret?: boolean;
}

export interface Terminal {
  /** False if nobody is there. Then `init` proposes no power of its own accord. */
  readonly isAsking: boolean;
  ask<T>(question: Question<T>): Promise<T>;
  close(): void;
}

/** For a run that asks nothing. */
export const TAKE_FALLBACKS: Terminal = {
  isAsking: false,
  ask: async ({ fallback, parse }) => parse(fallback),
  close() {},
};

export function openTerminal(): Terminal {
  let isMuted = false;
  const output = new Writable({
    write: (chunk: Buffer, _, done) => (isMuted ? done() : process.stdout.write(chunk, done)),
  });
  const readline = createInterface({
    input: process.stdin,
    output,
    terminal: true,
    historySize: 0,
  });
  const lines = readline[Symbol.asyncIterator]();

  async function ask<T>(question: Question<T>): Promise<T> {
    const { text, fallback, parse, isSecret = false } = question;
    const shown = isSecret ? 'unchanged' : fallback;
    process.stdout.write(`\n${text}\n`);
    const prompt = fallback ? `[${shown}] > ` : '> ';
    if (isSecret) process.stdout.write(prompt);
    isMuted = isSecret;
    readline.setPrompt(prompt);
    readline.prompt();
    const line = await lines.next();
    isMuted = false;
    if (isSecret) process.stdout.write('\n');
    if (line.done) throw new Error('stopped. Nothing was written.');
    try {
      return await parse(line.value.trim() || fallback);
    } catch (error) {
      process.stdout.write(`${messageOf(error)}\n`);
      return ask(question);
    }
  }
  return { isAsking: true, ask, close: () => readline.close() };
}

export const yesOrNo = (text: string, fallback: boolean): Question<boolean> => ({
  text: `${text}? (yes or no)`,
  fallback: fallback ? 'yes' : 'no',
  parse(typed) {
    if (!/^(?:y|yes|n|no)$/i.test(typed)) throw new Error('Answer yes or no.');
    return /^y/i.test(typed);
  },
});
