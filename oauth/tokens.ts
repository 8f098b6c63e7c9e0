import type { Adapter } from 'oidc-provider';
import { z } from 'zod';
import { type Approval, openApprovals } from './approvals.js';
import { resourceOf, type Site } from './site.js';
import { openRecords, type Records } from './store.js';

/** The fields that we read. The rest are oidc-provider's own. */
const token = z.looseObject({
  grantId: z.string(),
  exp: z.number(),
  scope: z.string().optional(),
  consumed: z.number().optional(),
});

type Token = z.output<typeof token>;

/** The kinds that keep a login alive. */
const LOGIN_KINDS = ['access-token', 'refresh-token', 'console-token'] as const;

type TokenKind = 'code' | (typeof LOGIN_KINDS)[number];

const openTokens = (stateDir: string, kind: TokenKind): Records<Token> =>
  openRecords(stateDir, kind, token);

export const nowInSeconds = (): number => Math.floor(Date.now() / 1000);

/** Of each kind. A client that refreshes in a loop cannot fill the disk. */
const TOKENS_PER_APPROVAL = 20;

/** Clients send one refresh twice at once. */
const REFRESH_GRACE_SECONDS = 60;

function isLive(kind: TokenKind, { exp, consumed }: Token): boolean {
  const grace = kind === 'refresh-token' ? REFRESH_GRACE_SECONDS : 0;
  return nowInSeconds() < (consumed ? Math.min(exp, consumed + grace) : exp);
}

export const listLiveTokens = (stateDir: string): Token[] =>
  LOGIN_KINDS.flatMap((kind) =>
    openTokens(stateDir, kind)
      .all()
      .filter((each) => isLive(kind, each)),
  );

/** Finds a token that works at this address, and records the use. */
export function useToken(
  site: Site,
  kind: TokenKind,
  secret: string,
): { token: Token; approval: Approval } | undefined {
  const token = openTokens(site.stateDir, kind).get(secret);
  if (!token || !isLive(kind, token)) return undefined;
  const approvals = openApprovals(site.stateDir);
  const approval = approvals.get(token.grantId);
  if (approval?.resource !== resourceOf(site)) return undefined;
  approvals.touch(approval.id);
  return { token, approval };
}

/** Also removes the tokens of this kind that no longer work. */
export function addToken(stateDir: string, kind: TokenKind, secret: string, added: Token): void {
  const tokens = openTokens(stateDir, kind);
  const approvals = openApprovals(stateDir);
  tokens.prune((all) => [
    ...all.filter((each) => !isLive(kind, each) || !approvals.has(each.grantId)),
    ...all.filter(({ grantId }) => grantId === added.grantId).slice(TOKENS_PER_APPROVAL - 1),
  ]);
  tokens.put(secret, added);
}

/** Keeps codes or tokens for oidc-provider. It hands over the secret itself, as `id` and as `jti`. */
export function createTokenAdapter(site: Site, kind: TokenKind): Partial<Adapter> {
  const tokens = openTokens(site.stateDir, kind);
  return {
    upsert: async (id, { jti: _secret, ...payload }) =>
      addToken(site.stateDir, kind, id, token.parse(payload)),
    // If the library saw that a token was used, it would end the whole login. But a second window
    // or a reloaded page sends a used one too, so it is merely not found.
    async find(id) {
      const found = useToken(site, kind, id);
      return found && { ...found.token, jti: id, consumed: undefined };
    },
    async consume(id) {
      const found = tokens.get(id);
      if (found && !found.consumed) tokens.put(id, { ...found, consumed: nowInSeconds() });
    },
    destroy: async (id) => tokens.remove(id),
  };
}
