// To git, UTF-16 is binary. So it is merged as UTF-8, below a first line that names its encoding.

const ENCODINGS = [
  { bom: 'fffe', order: (bytes: Buffer): Buffer => bytes },
  { bom: 'feff', order: (bytes: Buffer): Buffer => Buffer.from(bytes).swap16() },
].map((encoding) => ({ ...encoding, label: `\u0001UTF-16 ${encoding.bom}\u0001` }));

export function toMergeable(bytes: Buffer): Buffer {
  const encoding = ENCODINGS.find(({ bom }) => bytes.toString('hex', 0, 2) === bom);
  if (!encoding || bytes.length % 2 === 1) return bytes;
  const text = Buffer.from(`${encoding.label}\n${encoding.order(bytes).toString('utf16le')}`);
  return fromMergeable(text).equals(bytes) ? text : bytes;
}

export function fromMergeable(bytes: Buffer): Buffer {
  const encoding = ENCODINGS.find(
    ({ label }) => bytes.toString('latin1', 0, label.length) === label,
  );
  if (!encoding) return bytes;
  return encoding.order(Buffer.from(bytes.toString('utf8', bytes.indexOf('\n') + 1), 'utf16le'));
}

/** What mergeable text has before its first character. */
export const markOf = (text: string): string =>
  ['', ...ENCODINGS.map(({ label }) => `${label}\n`)]
    .map((line) => `${line}\uFEFF`)
    .find((mark) => text.startsWith(mark)) ?? '';
