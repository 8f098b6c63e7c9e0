import { systemCodeOf } from '../../contract/errors.js';
import { harmlessJson } from '../../wire/harmless.js';

export interface Output {
  /** Prints `text`, or with `--json` prints `data` on one line. */
  print(data: object, text: string): void;
}

export function createOutput(json: boolean | undefined): Output {
  // A reader such as `head` may close the pipe early, which is not an error.
  process.stdout.on('error', (error) => process.exit(systemCodeOf(error) === 'EPIPE' ? 0 : 1));
  return { print: (data, text) => process.stdout.write(`${json ? harmlessJson(data) : text}\n`) };
}
