import type { VNode } from 'preact';
import type { MethodInput, MethodResult } from '../../../contract/methods.js';
import type { Press, TASK_READS } from '../../../contract/person.js';

/** Where the view of a task is shown, as the console or a card, and how it reaches the Bridge there. */
export interface Place {
  readonly ask: <Method extends (typeof TASK_READS)[number]>(
    method: Method,
    params: MethodInput<Method>,
    signal?: AbortSignal,
  ) => Promise<MethodResult<Method>>;
  /** Reads the task again afterwards, whether the press counted or not. */
  readonly press: (press: Press) => Promise<Record<string, unknown>>;
  /** Where a press is not the owner's: what to show for an approval that only the owner can give. */
  readonly wayToOwner?: VNode | undefined;
}

/** The server or the Bridge gave no answer, so asking again may help. */
export class Unreachable extends Error {}

export class Refused extends Error {
  readonly code: string | undefined;

  constructor(message: string, code: string | undefined) {
    super(message);
    this.code = code;
  }
}
