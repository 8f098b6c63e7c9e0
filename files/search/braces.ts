import { ServerFsError } from '../../contract/errors.js';
import { WILDCARD_TOKEN } from '../ignore/wildcards.js';

const MAX_EXPANDED_LENGTH = 16_384;

/**
 * The globs that `*.{ts,tsx}` stands for, or `undefined` if a brace has no partner. Braces with no
 * comma in them may also be part of a name, as in `{{project}}`.
 */
export function expandBraces(glob: string): string[] | undefined {
  const tokens = glob.match(WILDCARD_TOKEN) ?? [];
  let at = 0;

  function sequence(isInGroup: boolean): string[] | undefined {
    let globs = [''];
    for (let token = tokens[at]; token !== undefined; token = tokens[at]) {
      if (token === '}' || (token === ',' && isInGroup)) break;
      at += 1;
      const endings = token === '{' ? group() : [token];
      if (!endings) return undefined;
      assertSmall(lengthOf(globs) * endings.length + lengthOf(endings) * globs.length);
      globs = globs.flatMap((start) => endings.map((ending) => start + ending));
    }
    return globs;
  }

  function group(): string[] | undefined {
    const choices: string[][] = [];
    do {
      const choice = sequence(true);
      if (!choice) return undefined;
      choices.push(choice);
    } while (tokens[at++] === ',');
    if (tokens[at - 1] !== '}') return undefined;
    const globs = choices.flat();
    return choices.length > 1 ? globs : [...globs, ...globs.map((inner) => `{${inner}}`)];
  }

  const globs = sequence(false);
  return at === tokens.length ? globs : undefined;
}

/** An empty glob counts too, since `{,}` doubles their number. */
const lengthOf = (globs: readonly string[]): number =>
  globs.reduce((sum, glob) => sum + glob.length + 1, 0);

function assertSmall(length: number): void {
  if (length <= MAX_EXPANDED_LENGTH) return;
  throw new ServerFsError(
    'INVALID_REQUEST',
    `the braces stand for more than ${MAX_EXPANDED_LENGTH} characters of globs. Use fewer choices, or a *.`,
  );
}
