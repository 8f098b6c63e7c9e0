import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { LoginProblem } from '../contract/oauth.js';
import { matchesSecret } from '../wire/http-checks.js';
import { type Cookie, readCookie, setCookie } from './cookies.js';
import { hasPassword, isOwnersPassword, signWithPassword } from './password.js';
import type { Site } from './site.js';

const WINDOW_MS = 15 * 60_000;
const GUESSES_PER_BROWSER = 10;
/** A stranger can drop the cookie, so browsers that never had the password also share this limit. */
const GUESSES_OF_NEW_BROWSERS = 30;

/** Holds the browser's id, and a signature of that id once the browser has given the password. */
const BROWSER: Cookie = { name: '__Host-browser', path: '/', seconds: 400 * 24 * 60 * 60 };

export const NO_PASSWORD =
  'This server has no password yet, so nobody can log in. Run "serverfs clients password" on it.';

interface Guess {
  readonly browserId: string;
  readonly isNewBrowser: boolean;
  readonly countsUntil: number;
}

/** Resolves with nothing if the password is right. It sets a cookie on `response`. */
export type PasswordCheck = (
  request: IncomingMessage,
  response: ServerResponse,
  password: string,
) => Promise<LoginProblem | undefined>;

/** Limits guesses by browser: behind a proxy, a caller's address is only what a header claims. */
export function createPasswordCheck({ stateDir, log }: Site): PasswordCheck {
  let guesses: Guess[] = [];

  function minutesToWait({ browserId, isNewBrowser }: Guess): number {
    const now = performance.now();
    guesses = guesses.filter(({ countsUntil }) => countsUntil > now);
    const own = guesses.filter((each) => each.browserId === browserId);
    const shared = isNewBrowser ? guesses.filter((each) => each.isNewBrowser) : [];
    const ends = [own.at(-GUESSES_PER_BROWSER), shared.at(-GUESSES_OF_NEW_BROWSERS)];
    return Math.ceil((Math.max(...ends.map((each) => each?.countsUntil ?? now)) - now) / 60_000);
  }

  return async (request, response, password) => {
    if (!hasPassword(stateDir)) return { status: 403, message: NO_PASSWORD };
    const [browserId = randomUUID(), sent = ''] = readCookie(request, BROWSER)?.split('.') ?? [];
    const signature = signWithPassword(stateDir, browserId);
    const isNewBrowser = !matchesSecret(sent, signature);
    const guess = { browserId, isNewBrowser, countsUntil: performance.now() + WINDOW_MS };
    const minutes = minutesToWait(guess);
    if (minutes > 0) {
      const message = `Too many wrong passwords. Wait ${minutes} min, use another browser in which you have logged in before, or restart the server.`;
      return { status: 429, message };
    }
    // Counted before the slow check, so that guesses sent at once are counted too.
    guesses.push(guess);
    if (await isOwnersPassword(stateDir, password)) {
      guesses = guesses.filter((each) => each !== guess);
      setCookie(response, BROWSER, `${browserId}.${signature}`);
      return undefined;
    }
    if (isNewBrowser) setCookie(response, BROWSER, browserId);
    log.audit('oauth_wrong_password', {});
    return { status: 403, message: 'That password is wrong.' };
  };
}
