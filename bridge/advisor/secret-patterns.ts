/*
 * Each pattern captures what stays in front of a secret, and matches the secret after it.
 * They run on hostile text, so each stays linear: a scan that can fail is either bounded or
 * cannot start again inside the text that it has crossed.
 */

const pattern = (...parts: readonly RegExp[]): RegExp =>
  new RegExp(parts.map((part) => part.source).join(''), 'gi');

const either = (...parts: readonly RegExp[]): RegExp =>
  new RegExp(`(?:${parts.map((part) => part.source).join('|')})`);

const kept = (...parts: readonly RegExp[]): RegExp => new RegExp(`(${pattern(...parts).source})`);

const not = (...parts: readonly RegExp[]): RegExp => new RegExp(`(?!${pattern(...parts).source})`);

const WORD_START = /(?<![\w-])/;
const NAME_PART = /[\w-]{0,64}/;

const SECRET_NAME = pattern(
  either(
    /api[ _-]?key|(?:access|private)[_-]?key|pass(?:word|wd|phrase)|credential/,
    /secret(?!ar)/,
    // Neither a tokenizer nor `max_tokens: 4096`.
    /token(?!i[sz]|s["']?[ :=]{1,3}\d{1,9}\b)/,
  ),
  NAME_PART,
);

/** From a name to its value, which may stand indented on the next line. */
const ASSIGNS = /\\?["']?\]?[ \t]*(?:=>|:=|={1,3}|:)[ \t]*(?:\r?\n[ \t]+)?/;

/** To the end of its line if it never closes. */
const QUOTED = either(/"(?:[^"\\\n]|\\.)*"?/, /'[^'\n]*'?/, /\\"[^"\n]*"?/);

/** What a shell joins to a quoted string, as in `'it'"'"'s'`. */
const ADJOINING = /(?:[\w$]|\\'|"[^"\s]{0,256}"|'[^'\s]{0,256}'){0,256}/;

const VALUE = either(pattern(QUOTED, ADJOINING), /\S+/);

/** The rest of `a=1; b=2` or `a=1, b=2`. */
const MORE_PAIRS = /(?:(?<=[,;])[ \t]+\S+)*/;

const ISSUED_TOKEN = either(
  /(?:sk-|[rs]k_(?:live|test)_|github_pat_|glpat-|xox[a-z]-|xapp-|pypi-AgE|ya29\.)[\w-]{16,}/,
  /(?:gh[oprsu]|npm|hf)_[a-z\d]{20,}/,
  /AIza[\w-]{30,}/,
  /A[KS]IA[a-z\d]{16}\b/,
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
);

export const SECRET_FLAG = pattern(WORD_START, /-/, NAME_PART, SECRET_NAME);

/** In order: the forms that span several words come before those that take one. */
export const SECRET_PATTERNS: readonly RegExp[] = [
  // A private key, to the end of the text if its last line is missing
  pattern(/()-----BEGIN[ \w]{0,32}PRIVATE KEY[ \w]{0,8}-----[^]*?(?:-----END[ \w]{0,64}-----|$)/),
  // https://user:password@host
  pattern(/(:\/\/)[^\s/?#:"]*(?::[^\s/"]*)?(?=@)/),
  // Authorization: Basic abc
  pattern(kept(/authorization/, ASSIGNS), /(?:[\w-]+[ \t]+)?/, VALUE, MORE_PAIRS),
  // Cookie: a=1; b=2
  pattern(kept(/cookie/, ASSIGNS), VALUE, MORE_PAIRS),
  // Bearer abc, but not "add bearer token support"
  pattern(/\b(bearer[ \t]+)(?!(?:of|tokens?|keys?|auth|authentication)[.,]?(?:\s|$))/, VALUE),
  // curl -u user:password
  pattern(/((?<!\S)(?:-u|--user)[ =]["']?[^\s:]+:)\S+/),
  // --token abc, and ["--token", "abc"]
  pattern(kept(SECRET_FLAG, either(/["'],\s*/, /(?:[ \t]|\\\r?\n)+/)), /(?!--)/, VALUE),
  // DB_PASSWORD=abc. In `secrets: password: abc` the value is left to the second name.
  pattern(kept(SECRET_NAME, ASSIGNS), not(/["']?/, NAME_PART, SECRET_NAME, /["']? ?[:=]\s/), VALUE),
  // ghp_abc
  pattern(kept(WORD_START), ISSUED_TOKEN),
];
