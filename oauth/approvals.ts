import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { SCOPES } from '../contract/oauth.js';
import { resourceOf, type Site } from './site.js';
import { openRecords, type Records } from './store.js';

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
 * written once and never again, so nothing that is under way can bring a revoked one back. Its
 * file is touched at each use.
 */
export type Approval = z.output<typeof approval>;

export const openApprovals = (stateDir: string): Records<Approval> =>
  openRecords(stateDir, 'approval', approval);

/** Returns the new approval's id. */
export function addApproval(
  site: Site,
  given: Omit<Approval, 'id' | 'resource' | 'approvedAt'>,
): string {
  const id = randomUUID();
  const approvedAt = new Date().toISOString();
  openApprovals(site.stateDir).put(id, { ...given, id, resource: resourceOf(site), approvedAt });
  const { clientId, clientName, scopes } = given;
  site.log.audit('oauth_approved', { client_id: clientId, client_name: clientName, scopes });
  return id;
}
