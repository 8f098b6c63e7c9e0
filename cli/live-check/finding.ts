import { messageOf } from '../../contract/errors.js';
import { passedIf } from '../../runtimes/live-check.js';
import type { Verdict } from '../../runtimes/live-facts.js';

/** One line of the checklist, and what was seen. */
export interface Finding extends Verdict {
  readonly check: string;
}

/** An error fails this line alone: the settings must still be compared afterwards. */
export async function check(
  title: string,
  run: () => Verdict | Promise<Verdict>,
): Promise<Finding> {
  try {
    return { check: title, ...(await run()) };
  } catch (error) {
    return { check: title, ...passedIf(false, messageOf(error)) };
  }
}
