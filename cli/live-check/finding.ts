import { messageOf } from '../../contract/errors.js';

export interface Outcome {
  /** `not_done` is a line that this run could not settle. It does not fail the check. */
  readonly status: 'passed' | 'failed' | 'not_done';
  readonly evidence: readonly string[];
}

/** One line of the checklist, and what was seen. */
export interface Finding extends Outcome {
  readonly check: string;
}

export const passedIf = (holds: boolean, ...evidence: string[]): Outcome => ({
  status: holds ? 'passed' : 'failed',
  evidence,
});

export const notDone = (...evidence: string[]): Outcome => ({ status: 'not_done', evidence });

/** An error fails this line alone: the settings must still be compared afterwards. */
export async function check(
  title: string,
  run: () => Outcome | Promise<Outcome>,
): Promise<Finding> {
  try {
    return { check: title, ...(await run()) };
  } catch (error) {
    return { check: title, ...passedIf(false, messageOf(error)) };
  }
}
