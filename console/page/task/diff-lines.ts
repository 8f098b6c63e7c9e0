export interface DiffLine {
  readonly text: string;
  readonly kind: 'file' | 'hunk' | 'added' | 'deleted' | undefined;
}

const HEADER_KINDS = [['file', /^(diff |--- |\+\+\+ |\*\*\* )/]] as const;

const HUNK_KINDS = [
  ['hunk', /^@@/],
  ['added', /^\+/],
  ['deleted', /^-/],
] as const;

/** Only its place tells a file's header from a deleted `-- comment` or an added `++ i`. */
export function diffLines(diff: string): DiffLine[] {
  let isInHunk = false;
  return diff.split(/(?<=\n)/).map((text) => {
    isInHunk = text.startsWith('@@') || (isInHunk && !/^(diff|\*\*\*) /.test(text));
    const kinds = isInHunk ? HUNK_KINDS : HEADER_KINDS;
    return { text, kind: kinds.find(([, start]) => start.test(text))?.[0] };
  });
}
