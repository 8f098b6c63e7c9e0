import { z } from 'zod';
import { SCOPES, type Scope } from '../contract/oauth.js';
import { type Approval, openApprovals } from './approvals.js';
import { resourceOf, type Site } from './site.js';
import { openRecords, type Records, sha256 } from './store.js';
import { listLiveTokens } from './tokens.js';

/** A client with all of its logins, as `serverfs clients` shows it. */
export interface ApprovedClient {
  /** Short enough to type. */
  readonly id: string;
  readonly client_id: string;
  readonly name: string;
  readonly redirect_uri: string;
  readonly scopes: readonly Scope[];
  readonly approved_at: string;
  readonly last_used_at: string;
}

const CURRENT = 'current';

const openAddress = (stateDir: string): Records<string> =>
  openRecords(stateDir, 'address', z.string());

/** Tells `serverfs clients` which approvals are for the address that the server now has. */
export function recordAddress(site: Site): void {
  const address = openAddress(site.stateDir);
  if (address.get(CURRENT) !== resourceOf(site)) address.put(CURRENT, resourceOf(site));
}

/** The clients that hold a token which works. The most recently approved comes first. */
export function listClients(stateDir: string): ApprovedClient[] {
  const address = openAddress(stateDir).get(CURRENT);
  const live = new Set(listLiveTokens(stateDir).map(({ grantId }) => grantId));
  return listApproved(
    stateDir,
    ({ id, resource }) => live.has(id) && resource === (address ?? resource),
  );
}

/** Also has a client that has yet to fetch its tokens, or would work again at an earlier address. */
export const listRevocable = (stateDir: string): ApprovedClient[] =>
  listApproved(stateDir, () => true);

function listApproved(stateDir: string, counts: (each: Approval) => boolean): ApprovedClient[] {
  const approvals = openApprovals(stateDir);
  const all = approvals.all().filter(counts);
  all.sort((a, b) => b.approvedAt.localeCompare(a.approvedAt));
  return all.flatMap((newest) => {
    const own = all.filter(({ clientId }) => clientId === newest.clientId);
    if (own[0] !== newest) return [];
    return {
      id: sha256(newest.clientId).slice(0, 8),
      client_id: newest.clientId,
      name: newest.clientName,
      redirect_uri: newest.redirectUri,
      scopes: SCOPES.filter((scope) => own.some(({ scopes }) => scopes.includes(scope))),
      approved_at: newest.approvedAt,
      last_used_at: new Date(
        Math.max(...own.map(({ id }) => approvals.touchedAt(id))),
      ).toISOString(),
    };
  });
}

/** Ends all of a client's tokens. Its registration stays, so that it can ask the owner again. */
export function revokeClient(stateDir: string, clientId: string): void {
  openApprovals(stateDir).prune((all) => all.filter((each) => each.clientId === clientId));
}
