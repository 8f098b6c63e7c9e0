import type { Workdir } from '../settings/settings.js';

/** The largest request that either transport takes: the largest legal write, as JSON carries it. */
export const maxMessageBytes = (workdirs: readonly Workdir[]): number =>
  Math.max(MIN_BYTES, ...workdirs.map((workdir) => largestPayload(workdir) + ENVELOPE_BYTES));

export const tooLarge = (maxBytes: number): string =>
  `REQUEST_TOO_LARGE: a request may take at most ${maxBytes} bytes. Send less at a time.`;

const MIN_BYTES = 4_194_304;
const ENVELOPE_BYTES = 65_536;

/** Clients that escape all but ASCII send text at up to three times its size. */
const largestPayload = ({
  maxWriteBytes,
  binaryTransfer,
  maxBinaryTransferBytes,
}: Workdir): number =>
  Math.max(3 * maxWriteBytes, binaryTransfer ? 4 * Math.ceil(maxBinaryTransferBytes / 3) : 0);
