import { createHmac, randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import { openRecords, type Records } from './store.js';

export const MIN_PASSWORD_LENGTH = 12;
const MAX_PASSWORD_LENGTH = 256;

/** One of the scrypt costs that OWASP recommends. It takes 32 MiB. */
const COST = { N: 2 ** 15, r: 8, p: 3 };

const storedHash = z.object({
  cost: z.object({ N: z.int(), r: z.int(), p: z.int() }),
  salt: z.base64(),
  hash: z.base64(),
});

type StoredHash = z.output<typeof storedHash>;

const OWNER = 'owner';

const passwords = (stateDir: string): Records<StoredHash> =>
  openRecords(stateDir, 'password', storedHash);

export const hasPassword = (stateDir: string): boolean =>
  passwords(stateDir).get(OWNER) !== undefined;

export async function setPassword(stateDir: string, password: string): Promise<void> {
  // No login form can send a line break.
  if (/[\r\n]/.test(normalise(password))) throw new Error('the password must be one line.');
  const { length } = normalise(password);
  if (length < MIN_PASSWORD_LENGTH || length > MAX_PASSWORD_LENGTH) {
    throw new Error(
      `the password must have ${MIN_PASSWORD_LENGTH} to ${MAX_PASSWORD_LENGTH} characters. Nothing was changed.`,
    );
  }
  const recipe = { cost: COST, salt: randomBytes(16).toString('base64') };
  const hash = await hashPassword(password, recipe);
  passwords(stateDir).put(OWNER, { ...recipe, hash: hash.toString('base64') });
}

/** False for every password while none is set. */
export async function isOwnersPassword(stateDir: string, password: string): Promise<boolean> {
  const stored = passwords(stateDir).get(OWNER);
  if (!stored) return false;
  return timingSafeEqual(await hashPassword(password, stored), Buffer.from(stored.hash, 'base64'));
}

/** Only this server can make the signature, and a new password changes it. */
export const signWithPassword = (stateDir: string, text: string): string =>
  createHmac('sha256', passwords(stateDir).get(OWNER)?.hash ?? randomBytes(32))
    .update(text)
    .digest('base64url');

/** A phone and a terminal may encode an accent differently, and a phone may add a space. */
const normalise = (password: string): string => password.normalize('NFKC').trim();

const hashPassword = (
  password: string,
  { cost, salt }: Omit<StoredHash, 'hash'>,
): Promise<Buffer> =>
  new Promise((resolve, reject) => {
    const options = { ...cost, maxmem: 256 * cost.N * cost.r };
    scrypt(normalise(password), Buffer.from(salt, 'base64'), 32, options, (error, hash) =>
      error ? reject(error) : resolve(hash),
    );
  });
