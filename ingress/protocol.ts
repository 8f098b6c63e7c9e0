import { z } from 'zod';
import { type ErrorCode, ServerFsError } from '../contract/errors.js';

/** The body of `POST /fetch`. */
export const fetchRequest = z.strictObject({
  download_url: z.string(),
  max_bytes: z.int().positive(),
});

export type FetchRequest = z.output<typeof fetchRequest>;

export const MAX_REQUEST_BYTES = 65_536;

/** The sidecar answers with a code alone. The MCP server adds the message. */
export const REFUSALS = {
  FILE_INGRESS_BAD_REQUEST: {
    status: 400,
    message: 'the sidecar did not accept the request. Pass `file` exactly as the chat supplied it.',
  },
  FILE_INGRESS_URL_NOT_ALLOWED: {
    status: 400,
    message:
      'the download URL, and every redirect, must be HTTPS on port 443 with no user name or fragment. Pass `file` exactly as the chat supplied it.',
  },
  FILE_INGRESS_HOST_NOT_ALLOWED: {
    status: 400,
    message:
      "the attachment's host is not allowed. The person at the server can add it to SERVERFS_FILE_INGRESS_ALLOWED_HOSTS.",
  },
  FILE_INGRESS_ADDRESS_NOT_ALLOWED: {
    status: 400,
    message:
      "the attachment's host resolves to an address that is not public. The person at the server should check its DNS.",
  },
  BINARY_PAYLOAD_TOO_LARGE: {
    status: 413,
    message:
      'the attachment is over the binary size limit. Send a smaller file, or have SERVERFS_MAX_BINARY_TRANSFER_BYTES raised.',
  },
  FILE_INGRESS_DNS_FAILED: {
    status: 502,
    message: "the attachment's host has no address. Try again later.",
  },
  FILE_INGRESS_TOO_MANY_REDIRECTS: {
    status: 502,
    message: 'the download was redirected too often. Attach the file again.',
  },
  FILE_INGRESS_UPSTREAM_FAILED: {
    status: 502,
    message:
      'the download failed, was cut off or took too long. Its link may have expired: attach the file again.',
  },
  FILE_INGRESS_UNAVAILABLE: {
    status: 503,
    message: 'the sidecar is busy with other attachments. Try again in a moment.',
  },
} as const satisfies Partial<Record<ErrorCode, { status: number; message: string }>>;

export type RefusalCode = keyof typeof REFUSALS;

export const isRefusalCode = (code: unknown): code is RefusalCode =>
  typeof code === 'string' && Object.hasOwn(REFUSALS, code);

export const refusal = (code: RefusalCode): ServerFsError =>
  new ServerFsError(code, REFUSALS[code].message);
