import { convert, ParserEnded } from './convert.js';
import { type Document, documentSchema, type Job, Unreadable } from './job.js';

/** The text of a document. One revision is parsed once, even if that fails or its caller gives up. */
export function documentAt(revision: string, load: () => Promise<Job>): Promise<Document> {
  const entry = entries.get(revision) ?? parse(revision, load);
  // A map keeps its order, so the first entry is the one that was used longest ago.
  entries.delete(revision);
  entries.set(revision, entry);
  clearTimeout(expiry);
  expiry = setTimeout(() => shrinkTo(0), KEEP_MS).unref();
  return entry.document;
}

const MAX_BYTES = 128 * 2 ** 20;
const ENTRY_BYTES = 1024;
const RETRY_MS = 300_000;
const KEEP_MS = 3_600_000;

interface Entry {
  readonly document: Promise<Document>;
  bytes: number;
}

const entries = new Map<string, Entry>();
let totalBytes = 0;
let expiry: NodeJS.Timeout | undefined;

function parse(revision: string, load: () => Promise<Job>): Entry {
  const entry = { document: convert(load, documentSchema), bytes: 0 };
  const keep = (bytes: number): void => {
    if (entries.get(revision) !== entry) return;
    entry.bytes = ENTRY_BYTES + bytes;
    totalBytes += entry.bytes;
    shrinkTo(MAX_BYTES);
  };
  entry.document.then(
    ({ text }) => keep(text.length),
    (error: unknown) => {
      const forget = (): boolean => entries.get(revision) === entry && entries.delete(revision);
      if (error instanceof ParserEnded) setTimeout(forget, RETRY_MS).unref();
      else if (error instanceof Unreadable) keep(0);
      else forget();
    },
  );
  return entry;
}

function shrinkTo(maxBytes: number): void {
  for (const [revision, { bytes }] of entries) {
    if (totalBytes <= maxBytes) return;
    entries.delete(revision);
    totalBytes -= bytes;
  }
}
