import { ServerFsError } from '../contract/errors.js';
import { download } from '../ingress/download.js';
import { openApprovals } from './approvals.js';
import { createRateLimit } from './rate-limit.js';
import type { Site } from './site.js';

export const MAX_DOCUMENT_BYTES = 16_384;
const TIMEOUT_MS = 5000;
const FETCHES_PER_MINUTE = 30;

/**
 * Fetches a client's metadata document or public keys. Anybody can name the address, so it gets the
 * same checks as an attachment: HTTPS on port 443, public addresses only, and no redirect.
 */
export function createDocumentFetcher({
  stateDir,
  network,
  log,
}: Site): (address: string | URL | Request) => Promise<Response> {
  const limit = createRateLimit(FETCHES_PER_MINUTE, 60);
  const isOfApprovedClient = (href: string): boolean =>
    openApprovals(stateDir)
      .all()
      .some(({ clientId, keysUrl }) => href === clientId || href === keysUrl);

  return async (address) => {
    const url = new URL(address instanceof Request ? address.url : address);
    // A stranger who uses up the limit must not stop an approved client's refresh.
    if (!isOfApprovedClient(url.href) && limit.take() > 0) throw new Error('too many fetches');
    const settings = {
      hosts: { allowedHosts: [url.hostname], allowOpenAiBlobs: false },
      maxBytes: MAX_DOCUMENT_BYTES,
      maxRedirects: 0,
      fetchTimeoutMs: TIMEOUT_MS,
    };
    const request = { download_url: url.href, max_bytes: MAX_DOCUMENT_BYTES };
    try {
      return new Response(await download(request, settings, network, new AbortController().signal));
    } catch (error) {
      const code = error instanceof ServerFsError ? error.code : undefined;
      log.warn('oauth_fetch_failed', { host: url.hostname.slice(0, 253), error_code: code });
      throw error;
    }
  };
}
