import { z } from 'zod';
import { SCOPES, type Scope } from '../contract/oauth.js';
import { openRecords, type Records, sha256 } from './store.js';

const approval = z.object({
  id: z.string(),
  clientId: z.string(),
  clientName: z.string(),
  /** Where the client keeps its public keys, if it signs its requests. */
  keysUrl: z.string().optional(),
  redirectUri: z.string(),
  /** The address of the MCP endpoint that it was given for. */
  resource: z.string(),
  scopes: z.array(z.enum(SCOPES)),
  approvedAt: z.iso.datetime(),
});

/**
 * One press of Allow on the consent page. Its codes and tokens work only while it exists. It is
 * written once and never again, so nothing that is under way can bring a revoked one back.
 */
export type Approval = z.output<typeof approval>;

export const openApprovals = (stateDir: string): Records<Approval> =>
  openRecords(stateDir, 'approval', approval);

/** A client with all of its approvals, as `serverfs clients` shows it. */
export interface ApprovedClient {
  /** Short enough to type. */
  readonly id: string;
  readonly client_id: string;
  readonly name: string;
  readonly redirect_uri: string;
  readonly scopes: readonly Scope[];
  readonly approved_at: string;
}

/** The most recently approved first. */
export function listClients(stateDir: string): ApprovedClient[] {
  const all = openApprovals(stateDir).all();
  return all
    .filter((each) => all.find(({ clientId }) => clientId === each.clientId) === each)
    .map(({ clientId, clientName, redirectUri, approvedAt }) => ({
      id: sha256(clientId).slice(0, 8),
      client_id: clientId,
      name: clientName,
      redirect_uri: redirectUri,
      scopes: SCOPES.filter((scope) =>
        all.some((each) => each.clientId === clientId && each.scopes.includes(scope)),
      ),
      approved_at: approvedAt,
    }));
}

/** Ends all of a client's tokens. Its registration stays, so that it can ask the owner again. */
export function revokeClient(stateDir: string, clientId: string): void {
  openApprovals(stateDir).prune((all) => all.filter((each) => each.clientId === clientId));
}
