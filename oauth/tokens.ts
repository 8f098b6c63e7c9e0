import type { Adapter } from 'oidc-provider';
import { z } from 'zod';
import { openApprovals } from './approvals.js';
import { openRecords, type Records } from './store.js';

/** The fields that we read. The rest are oidc-provider's own. */
const token = z.looseObject({
  grantId: z.string(),
  exp: z.number(),
  aud: z.string().optional(),
  scope: z.string().optional(),
  consumed: z.number().optional(),
});

export type TokenKind = 'code' | 'access-token' | 'refresh-token';

export const openTokens = (stateDir: string, kind: TokenKind): Records<z.output<typeof token>> =>
  openRecords(stateDir, kind, token);

export const nowInSeconds = (): number => Math.floor(Date.now() / 1000);

/** Of each kind. A client that refreshes in a loop cannot fill the disk. */
const TOKENS_PER_APPROVAL = 20;

/** Clients send one refresh twice at once. Only a later reuse is taken for theft, and ends the approval. */
const REFRESH_GRACE_SECONDS = 60;

/** Keeps codes or tokens for oidc-provider. It hands over the secret itself, as `id` and as `jti`. */
export function createTokenAdapter(stateDir: string, kind: TokenKind): Partial<Adapter> {
  const tokens = openTokens(stateDir, kind);
  const approvals = openApprovals(stateDir);
  return {
    async upsert(id, { jti: _secret, ...payload }) {
      const added = token.parse(payload);
      tokens.prune((all) => [
        ...all.filter(({ exp, grantId }) => exp <= nowInSeconds() || !approvals.get(grantId)),
        ...all.filter(({ grantId }) => grantId === added.grantId).slice(TOKENS_PER_APPROVAL - 1),
      ]);
      tokens.put(id, added);
    },
    async find(id) {
      const found = tokens.get(id);
      if (!found) return undefined;
      const isInGrace =
        kind === 'refresh-token' && nowInSeconds() < (found.consumed ?? 0) + REFRESH_GRACE_SECONDS;
      return { ...found, jti: id, consumed: isInGrace ? undefined : found.consumed };
    },
    async consume(id) {
      const found = tokens.get(id);
      if (found && !found.consumed) tokens.put(id, { ...found, consumed: nowInSeconds() });
    },
    destroy: async (id) => tokens.remove(id),
  };
}
