/** Whether a cut before this byte would split a UTF-8 character. */
export const isInsideCharacter = (bytes: Buffer, at: number): boolean =>
  ((bytes[at] ?? 0) & 0xc0) === 0x80;
