import { messageOf } from '../../contract/errors.js';
import { MIN_PASSWORD_LENGTH, setPassword } from '../../oauth/password.js';
import type { Terminal } from '../terminal/ask.js';

/** Asks until the same good password has been typed twice, and sets it. */
export async function askPassword(stateDir: string, terminal: Terminal): Promise<void> {
  const ask = (text: string): Promise<string> =>
    terminal.ask({ text, fallback: '', isSecret: true, parse: (typed) => typed });
  for (;;) {
    const password = await ask(
      `New password, with which you log in at the public address (at least ${MIN_PASSWORD_LENGTH} characters):`,
    );
    const fault =
      password === (await ask('The same again:'))
        ? await setPassword(stateDir, password).catch(messageOf)
        : 'The two passwords differ.';
    if (!fault) return;
    console.log(fault);
  }
}
