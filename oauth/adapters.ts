import type { Adapter, AdapterFactory, AdapterPayload } from 'oidc-provider';
import { openApprovals } from './approvals.js';
import { createRegistrationAdapter } from './registrations.js';
import { OWNER, resourceOf, type Site, spellingsOfResource } from './site.js';
import { createTokenAdapter } from './tokens.js';

/** Where oidc-provider keeps each of its models. */
export function createAdapters(site: Site): AdapterFactory {
  const adapters: Readonly<Record<string, Partial<Adapter>>> = {
    Client: createRegistrationAdapter(site.stateDir),
    Grant: createGrantAdapter(site),
    AuthorizationCode: createTokenAdapter(site, 'code'),
    AccessToken: createTokenAdapter(site, 'access-token'),
    RefreshToken: createTokenAdapter(site, 'refresh-token'),
    // Never destroyed, so that a step that is repeated after the answer is still recognised.
    Interaction: createMemoryAdapter(),
    ReplayDetection: createMemoryAdapter(),
    // No browser stays logged in, so each approval takes the password.
    Session: {},
  };
  return (model) => ({ ...KEEPS_NOTHING, ...adapters[model] });
}

const nothing = async (): Promise<undefined> => undefined;

const KEEPS_NOTHING: Adapter = {
  upsert: nothing,
  find: nothing,
  findByUid: nothing,
  findByUserCode: nothing,
  consume: nothing,
  destroy: nothing,
  // Tokens end with their grant, and their files go when the next token is saved.
  revokeByGrantId: nothing,
};

/** Shows an approval to oidc-provider as a grant. Only the consent page makes one. */
function createGrantAdapter(site: Site): Partial<Adapter> {
  const approvals = openApprovals(site.stateDir);
  return {
    async find(id) {
      const approval = approvals.get(id);
      if (approval?.resource !== resourceOf(site)) return undefined;
      const scope = approval.scopes.join(' ');
      return {
        jti: id,
        accountId: OWNER,
        clientId: approval.clientId,
        // Some clients always ask for these. They open no tool.
        openid: { scope: 'openid offline_access' },
        resources: Object.fromEntries(spellingsOfResource(site).map((url) => [url, scope])),
      };
    },
    destroy: async (id) => approvals.remove(id),
  };
}

const MAX_IN_MEMORY = 1000;

/** For what anybody can create, and a restart may lose. The oldest goes first. */
export function putBounded<Value>(kept: Map<string, Value>, id: string, value: Value): void {
  kept.set(id, value);
  const [oldest] = kept.keys();
  if (kept.size > MAX_IN_MEMORY && oldest) kept.delete(oldest);
}

function createMemoryAdapter(): Partial<Adapter> {
  const kept = new Map<string, AdapterPayload>();
  return {
    upsert: async (id, payload) => putBounded(kept, id, payload),
    find: async (id) => kept.get(id),
  };
}
