import type { Adapter } from 'oidc-provider';
import { z } from 'zod';
import { openRecords, type Records, sha256 } from './store.js';

const registration = z.object({
  /** Holds the hash of the client's secret, in the secret's place. */
  metadata: z.looseObject({ client_id: z.string(), client_secret: z.string().optional() }),
  wasApproved: z.boolean(),
});

const openRegistrations = (stateDir: string): Records<z.output<typeof registration>> =>
  openRecords(stateDir, 'client', registration);

/** Anybody can register, so only this many are kept that the owner has never approved. */
export const MAX_UNAPPROVED = 200;

/** Keeps the clients that registered themselves. One with a metadata document is not stored. */
export function createRegistrationAdapter(stateDir: string): Partial<Adapter> {
  const registrations = openRegistrations(stateDir);
  return {
    async upsert(id, { client_secret: secret, ...rest }) {
      registrations.prune((all) =>
        all.filter(({ wasApproved }) => !wasApproved).slice(MAX_UNAPPROVED - 1),
      );
      const metadata = { ...rest, client_id: id, client_secret: secret && sha256(secret) };
      registrations.put(id, { metadata, wasApproved: false });
    },
    find: async (id) => registrations.get(id)?.metadata,
  };
}

/** From now on, no number of newer registrations pushes this one out. */
export function keepRegistration(stateDir: string, clientId: string): void {
  const registrations = openRegistrations(stateDir);
  const found = registrations.get(clientId);
  if (found) registrations.put(clientId, { ...found, wasApproved: true });
}
