import pTimeout from 'p-timeout';
import type { Bridge } from '../contract/bridge.js';
import { ServerFsError } from '../contract/errors.js';
import { type Fingerprint, hideLogins } from '../contract/logins.js';

/** Takes a reply that can be written as JSON, or its failure. */
export type WithoutLogins = <Reply>(reply: Reply | Promise<Reply>) => Promise<Reply>;

/** File tools go on while the Bridge is away, with what it said last. */
const BRIDGE_LIMIT_MS = 1000;

/** A task can copy its agent's login into a file, from which any tool could then give it out. */
export function createWithoutLogins(bridge: Bridge): WithoutLogins {
  let known: readonly Fingerprint[] = [];

  async function askBridge(): Promise<void> {
    const asked = pTimeout(bridge.call('bridge.logins', {}), { milliseconds: BRIDGE_LIMIT_MS });
    known = (await asked.catch(() => undefined))?.logins ?? known;
  }

  function hideIn(key: string, value: unknown): unknown {
    if (typeof value !== 'string') return value;
    if (key !== 'blob') return hideLogins(value, known);
    const bytes = Buffer.from(value, 'base64').toString('latin1');
    if (hideLogins(bytes, known) === bytes) return value;
    throw new ServerFsError(
      'DENIED_PATH',
      "this file holds an agent's login, so it cannot be downloaded. read_text_file leaves that value out.",
    );
  }

  return async <Reply>(pending: Reply | Promise<Reply>): Promise<Reply> => {
    const [outcome] = await Promise.allSettled([pending]);
    await askBridge();
    if (outcome.status === 'fulfilled') {
      const reply = outcome.value;
      return known.length > 0 ? (JSON.parse(JSON.stringify(reply, hideIn)) as Reply) : reply;
    }
    const error: unknown = outcome.reason;
    if (error instanceof ServerFsError) error.message = hideLogins(error.message, known);
    throw error;
  };
}
