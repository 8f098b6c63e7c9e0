import { UTF8 } from '../text/encoding.js';
import type { PageShape } from './match-page.js';
import type { OpenText } from './open-text.js';
import { LINE_FORMAT, type PrintedLine, printedLines } from './printed-lines.js';
import { asProse, matchingOptions, type Query } from './query.js';
import { FIRST_FILE_FD, ripgrep } from './ripgrep.js';

/** The output of one ripgrep, with its next line. */
interface Output {
  readonly files: readonly OpenText[];
  readonly lines: AsyncGenerator<PrintedLine, undefined>;
  next?: PrintedLine | undefined;
}

/**
 * The matches of open files with their context, in the order of the files. Documents need another
 * query than text does, so there is one ripgrep for each query, and their outputs are merged.
 */
export async function* linesIn(
  files: readonly OpenText[],
  request: Query & PageShape,
  stop: AbortSignal,
): AsyncGenerator<[OpenText, PrintedLine]> {
  const inProse = asProse({ ...request, encoding: UTF8 });
  // ripgrep would apply a named encoding even to a file with UTF-8's byte order mark.
  const withBom = request.encoding === UTF8 ? request : { ...request, encoding: UTF8 };
  const queryFor = ({ text }: OpenText): Query =>
    text.document ? inProse : text.bom.length > 0 ? withBom : request;

  function start(query: Query): Output {
    const own = files.filter((file) => queryFor(file) === query);
    const options = [
      ...matchingOptions(query),
      ...LINE_FORMAT,
      '--threads=1',
      request.filesOnly ? '--max-count=1' : `--context=${request.contextLines}`,
    ];
    const input = { files: own.map((file) => file.input) };
    return { files: own, lines: printedLines(ripgrep({ options, input, stop })) };
  }

  const outputs = new Map<Query, Output>();
  try {
    for (const file of files) {
      const output = outputs.get(queryFor(file)) ?? start(queryFor(file));
      outputs.set(queryFor(file), output);
      output.next ??= (await output.lines.next()).value;
      while (output.next && output.files[output.next.fd - FIRST_FILE_FD] === file) {
        yield [file, output.next];
        output.next = (await output.lines.next()).value;
      }
    }
  } finally {
    for (const { lines } of outputs.values()) await lines.return(undefined);
  }
}
