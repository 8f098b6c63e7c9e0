/** An argument that the tool does not have. Inside another, its name is a path such as `edits.0.x`. */
export interface IgnoredArgument {
  readonly name: string;
  readonly did_you_mean?: string;
}

/** Collects the unknown arguments of one call. */
export class IgnoredArguments {
  readonly #listed: IgnoredArgument[] = [];
  #count = 0;

  /** `known` are the names that could stand in its place. */
  add(prefix: string, sent: string, known: readonly string[]): void {
    if (++this.#count > MAX_LISTED) return;
    const name = sent.slice(0, MAX_NAME_LENGTH);
    const nearest = nearestName(name, known);
    this.#listed.push({ name: prefix + name, ...(nearest && { did_you_mean: prefix + nearest }) });
  }

  /** The fields to add to the call's result, if there are any. */
  fields(): Record<string, unknown> | undefined {
    if (this.#count === 0) return undefined;
    const omitted = this.#count - this.#listed.length;
    return {
      ignored_arguments: this.#listed,
      ...(omitted > 0 && { more_ignored_arguments: omitted }),
    };
  }
}

const MAX_LISTED = 10;
const MAX_NAME_LENGTH = 64;

/** Names that other servers use for our arguments, and that no likeness of spelling would find. */
const OTHER_NAMES: Readonly<Record<string, readonly string[]>> = {
  content: ['text', 'data', 'body'],
  destination: ['to', 'target', 'new_path'],
  dry_run: ['preview'],
  fixed_string: ['regex', 'literal'],
  glob: ['include', 'pattern', 'file_pattern'],
  limit: ['max_results', 'count'],
  max_lines: ['limit', 'head', 'end_line'],
  path: ['file', 'filename', 'dir', 'directory', 'folder', 'cwd', 'source', 'from'],
  profile: ['read_only', 'readonly', 'sandbox', 'mode', 'permission_mode'],
  query: ['pattern', 'text'],
  runtime: ['agent', 'provider'],
  start_line: ['offset'],
  wait_seconds: ['timeout', 'timeout_seconds'],
};

/** A wrong guess would mislead, so a name that is like none of `known` gets no answer. */
export function nearestName(sent: string, known: readonly string[]): string | undefined {
  const name = sent.replace(/(?<=[a-z])(?=[A-Z])|[- ]/g, '_').toLowerCase();
  const closest = (partsOf: (name: string) => string[]): string | undefined => {
    const [best] = known
      .map((candidate) => ({ candidate, score: overlap(partsOf(name), partsOf(candidate)) }))
      .toSorted((a, b) => b.score - a.score);
    return best && best.score >= 0.5 ? best.candidate : undefined;
  };
  const usual = known.find((candidate) => OTHER_NAMES[candidate]?.includes(name));
  return usual ?? closest(wordsOf) ?? closest(letterPairsOf);
}

/** Words that many unrelated names have. */
const FILLERS = new Set(['max', 'include', 'id', 'is', 'no']);

const wordsOf = (name: string): string[] => name.split('_').filter((word) => !FILLERS.has(word));

function letterPairsOf(name: string): string[] {
  const letters = `^${wordsOf(name).join('')}$`;
  return Array.from(letters.slice(1), (letter, index) => letters.charAt(index) + letter);
}

/** From 0 to 1: how much two lists have in common. */
const overlap = (a: readonly string[], b: readonly string[]): number =>
  (2 * a.filter((item) => b.includes(item)).length) / (a.length + b.length || 1);
