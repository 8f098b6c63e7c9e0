import type { Place } from '../bridge/place.js';

export interface ResultText {
  readonly text: string;
  readonly bytes: number;
}

/** All of an answer, or of a command's output so far. It goes on from what is `known`. */
export async function readResult(
  { ask }: Place,
  task_id: string,
  known: ResultText | undefined,
  signal: AbortSignal,
): Promise<ResultText> {
  let { text = '', bytes = 0 } = known ?? {};
  for (;;) {
    const chunk = await ask('task.result.read', { task_id, offset_bytes: bytes }, signal);
    text += chunk.text;
    bytes = chunk.next_offset_bytes;
    if (chunk.eof) return { text, bytes };
  }
}
