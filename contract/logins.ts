// No reply may hold a value of an agent's login. A server in a container must find those values in
// the files that it reads, and yet not learn them, so they travel and are stored as fingerprints.
import { createHash } from 'node:crypto';
import { z } from 'zod';

export const fingerprints = z.array(
  z.object({ start: z.string().min(1), length: z.int(), hash: z.string() }),
);
export type Fingerprint = z.infer<typeof fingerprints>[number];

export const fingerprintOf = (value: string): Fingerprint => ({
  start: value.slice(0, 4),
  length: value.length,
  hash: createHash('sha256').update(value).digest('base64url'),
});

/** Only a whole value is replaced. Otherwise a chat could learn one by writing guesses and reading them back. */
export function hideLogins(text: string, known: Iterable<Fingerprint>): string {
  let rest = text;
  for (const { start, length, hash } of known) {
    for (let at = rest.indexOf(start); at >= 0; at = rest.indexOf(start, at + 1)) {
      const value = rest.slice(at, at + length);
      if (fingerprintOf(value).hash === hash) rest = rest.replaceAll(value, '<login>');
    }
  }
  return rest;
}
