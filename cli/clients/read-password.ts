import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { MIN_PASSWORD_LENGTH } from '../../oauth/password.js';

/** Asks twice at a terminal, without showing what is typed. Otherwise it is the one line on stdin. */
export async function readNewPassword(): Promise<string> {
  if (!process.stdin.isTTY) {
    const piped = (await text(process.stdin)).trim();
    if (/[\r\n]/.test(piped)) throw new Error('the password must be one line.');
    return piped;
  }
  // With no output to write to, readline echoes nothing.
  const terminal = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  const lines = terminal[Symbol.asyncIterator]();
  async function ask(question: string): Promise<string> {
    process.stderr.write(question);
    const line = await lines.next();
    process.stderr.write('\n');
    if (line.done) throw new Error('no password was typed. Nothing was changed.');
    return line.value;
  }
  try {
    const password = await ask(`New password (at least ${MIN_PASSWORD_LENGTH} characters): `);
    if (password === (await ask('The same again: '))) return password;
    throw new Error('the two passwords differ. Nothing was changed.');
  } finally {
    terminal.close();
  }
}
