const PIECE = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs;
const SHELL = /^\S*sh -l?c (?=['"])/;

/**
 * Codex reports a command as `bash -c WORD`, and in WORD a secret's quotes are quoted again, as in
 * `'TOKEN='"'abc'"`. This gives back the script as it was written, and leaves any other text alone.
 */
export function unwrapShell(text: string): string {
  const [shell] = SHELL.exec(text) ?? [];
  if (shell === undefined) return text;
  const word = text.slice(shell.length);
  const isOneWord = !/[\s'"]/.test(word.replace(PIECE, ''));
  return isOneWord ? shell + word.replace(PIECE, unquote) : text;
}

const unquote = (_piece: string, single?: string, double?: string, escaped = ''): string =>
  single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? escaped;
