import {
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
} from '@modelcontextprotocol/server';
import { type ErrorCode, ServerFsError } from '../contract/errors.js';
import type { Log } from '../contract/log.js';
import type { ServerSettings } from '../settings/settings.js';
import { startAudit, toPublicError } from './audit.js';
import { readFileResource } from './tools/files/resource.js';

export const FILE_TEMPLATE = {
  name: 'ServerFS file',
  uriTemplate: 'serverfs://{workdir}/{path}',
  description: 'A whole text file that fits one page of read_text_file.',
  mimeType: 'text/plain',
};

/** Reads and audits one resource. A failure is a JSON-RPC error whose message opens with its code. */
export async function readResource(
  settings: ServerSettings,
  uri: string,
  signal: AbortSignal,
  log: Log,
): Promise<ReadResourceResult> {
  const finishAudit = startAudit(log, 'resource_read');
  let target: Target | undefined;
  try {
    target = parseUri(uri);
    const text = await readFileResource(settings, target.workdir, target.path, signal);
    finishAudit({ ...target, bytes_returned: Buffer.byteLength(text) });
    return { contents: [{ uri, mimeType: FILE_TEMPLATE.mimeType, text }] };
  } catch (error) {
    const failure = toPublicError(error, signal, log, 'READ_FAILED');
    finishAudit({ ...target }, failure);
    throw toProtocolError(failure);
  }
}

/** Asking again may help. Every other failure follows from the URI that was asked for. */
const SERVER_FAULTS: readonly ErrorCode[] = [
  'READ_FAILED',
  'RESOURCE_EXHAUSTED',
  'FILE_CHANGED_DURING_READ',
  'REQUEST_CANCELLED',
];

function toProtocolError({ code, message }: ServerFsError): ProtocolError {
  const text = `${code}: ${message}`;
  const { InternalError, InvalidParams } = ProtocolErrorCode;
  return new ProtocolError(SERVER_FAULTS.includes(code) ? InternalError : InvalidParams, text);
}

interface Target {
  readonly workdir: string;
  readonly path: string;
}

/** Not with `URL`, which would resolve `..` before the path policy sees it. A slash may be plain or `%2F`. */
function parseUri(uri: string): Target {
  const [, workdir, path] = /^serverfs:\/\/([^/]{1,96})\/(.{0,12288})$/s.exec(uri) ?? [];
  if (workdir === undefined || path === undefined) {
    throw new ServerFsError(
      'INVALID_REQUEST',
      `uri: must have the form ${FILE_TEMPLATE.uriTemplate}, with a path of ordinary length`,
    );
  }
  try {
    return { workdir: decodeURIComponent(workdir), path: decodeURIComponent(path) };
  } catch {
    throw new ServerFsError('INVALID_REQUEST', 'uri: has a broken escape. Write a % as %25.');
  }
}
