import { z } from 'zod';
import { ServerFsError } from '../contract/errors.js';
import { download } from '../ingress/download.js';
import { openApprovals } from './approvals.js';
import { limitPerMinute } from './rate-limit.js';
import { MAX_UNAPPROVED } from './registrations.js';
import type { Site } from './site.js';
import { attempt, openRecords } from './store.js';

export const MAX_DOCUMENT_BYTES = 16_384;
const TIMEOUT_MS = 5000;
const FETCHES_PER_MINUTE = 30;
const FAILURE_MEMORY_MS = 60 * 60_000;

const keptDocument = z.object({ url: z.string(), content: z.unknown() });

/** Clients' metadata documents and public keys. */
export interface Documents {
  /** If the fetch fails, an approved client gets the copy from the last one that worked. */
  readonly fetch: (address: string | URL | Request) => Promise<Response>;
  /** Whether a document could not be had in the last hour. */
  hasFailedLately(): boolean;
}

export function createDocuments(site: Site): Documents {
  const countFetch = limitPerMinute(FETCHES_PER_MINUTE);
  const kept = openRecords(site.stateDir, 'document', keptDocument);
  let failedAt = Number.NEGATIVE_INFINITY;

  return {
    hasFailedLately: () => performance.now() < failedAt + FAILURE_MEMORY_MS,
    async fetch(address) {
      const { href: url, hostname } = new URL(address instanceof Request ? address.url : address);
      const approvals = openApprovals(site.stateDir).all();
      const approved = new Set(approvals.flatMap(({ clientId, keysUrl }) => [clientId, keysUrl]));
      // A stranger who uses up the limit must not stop an approved client's refresh.
      if (!approved.has(url) && countFetch() > 0) throw new Error('too many fetches');
      try {
        const content = await downloadJson(site, url, hostname);
        kept.prune((all) => all.filter((each) => !approved.has(each.url)).slice(MAX_UNAPPROVED));
        attempt(() => kept.put(url, { url, content }));
        return Response.json(content);
      } catch (error) {
        const code = error instanceof ServerFsError ? error.code : undefined;
        site.log.warn('oauth_fetch_failed', { host: hostname.slice(0, 253), error_code: code });
        const copy = approved.has(url) && kept.get(url);
        if (copy) return Response.json(copy.content);
        failedAt = performance.now();
        throw error;
      }
    },
  };
}

/**
 * Anybody can name the address, so it gets the same checks as an attachment: HTTPS on port 443,
 * public addresses only, and no redirect.
 */
async function downloadJson({ network }: Site, url: string, host: string): Promise<unknown> {
  const settings = {
    hosts: { allowedHosts: [host], allowOpenAiBlobs: false },
    maxBytes: MAX_DOCUMENT_BYTES,
    maxRedirects: 0,
    fetchTimeoutMs: TIMEOUT_MS,
  };
  const request = { download_url: url, max_bytes: MAX_DOCUMENT_BYTES };
  const bytes = await download(request, settings, network, new AbortController().signal);
  return new Response(bytes).json();
}
