import { constants, rmSync } from 'node:fs';
import { appendFile, open } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { COMMAND_RUNTIME } from '../../contract/commands.js';
import { ServerFsError, systemCodeOf } from '../../contract/errors.js';
import type { TaskLimits } from '../../contract/limits.js';
import type { TaskResult } from '../../contract/outcome.js';
import { ensurePrivateDir } from '../../linux/private-dir.js';
import { removeAbandonedDrafts, writeWhole } from '../../linux/write-whole.js';
import type { TaskRow } from '../../persistence/task-row.js';
import { isInsideCharacter } from '../../wire/utf8.js';
import { cutToBytes, jsonBytes, sha256 } from './text.js';

export interface Chunk {
  readonly text: string;
  readonly offset_bytes: number;
  readonly next_offset_bytes: number;
  readonly eof: boolean;
}

/** Final answers: a short one stays in the task's row, and a long one is spooled to a file. */
export interface Results {
  keep(taskId: string, answer: string): Promise<TaskResult>;
  read(task: TaskRow, offset: number, maxBytes: number): Promise<Chunk>;
  /**
   * A command's output goes to the file as it comes. `read` gives it, however the task ends.
   * `unsettled` may still be redrawn, so only `readOutputEnd` gives that, until the next call.
   */
  appendOutput(taskId: string, text: string, unsettled: string): Promise<void>;
  /** The end of the output. It starts with a whole line, unless that would leave out much. */
  readOutputEnd(taskId: string, maxBytes: number): Promise<Pick<Chunk, 'text' | 'offset_bytes'>>;
  remove(taskIds: readonly string[]): void;
}

/** JSON takes six bytes for a control character, and the task view must still fit in a frame. */
const MAX_INLINE_JSON_BYTES = 768 * 1024;
const LONGEST_DROPPED_BYTES = 1024;

export function createResults(stateDir: string, limits: TaskLimits): Results {
  const folder = join(stateDir, 'results');
  const pathOf = (taskId: string): string => join(folder, `${basename(taskId)}.txt`);
  /** Each text comes with the file's size at its time, so that a reader never sees a line twice. */
  const unsettledOutput = new Map<string, { text: string; fileBytes: number }>();

  async function spool(taskId: string, bytes: Buffer): Promise<void> {
    ensurePrivateDir(folder, 'AGENT_RESULT_STORAGE_ERROR');
    await writeWhole(pathOf(taskId), bytes);
  }

  /** A command that has printed nothing has no file. */
  const readOutput = (taskId: string, offset: number, length: number): Promise<Window> =>
    readWindow(pathOf(taskId), offset, length).catch((error: unknown) =>
      systemCodeOf(error) === 'ENOENT'
        ? sliceWindow(Buffer.alloc(0), 0, 0)
        : throwStorageError(error),
    );

  const outputBytes = async (taskId: string): Promise<number> =>
    (await readOutput(taskId, 0, 0)).totalBytes;

  return {
    async appendOutput(taskId, text, unsettled) {
      if (text !== '') {
        ensurePrivateDir(folder, 'AGENT_RESULT_STORAGE_ERROR');
        await appendFile(pathOf(taskId), text, { mode: 0o600 }).catch(throwStorageError);
      }
      if (unsettled === '') unsettledOutput.delete(taskId);
      else unsettledOutput.set(taskId, { text: unsettled, fileBytes: await outputBytes(taskId) });
    },

    async readOutputEnd(taskId, maxBytes) {
      const { text = '', fileBytes = await outputBytes(taskId) } =
        unsettledOutput.get(taskId) ?? {};
      const length = Math.min(fileBytes, maxBytes);
      const settled = await readOutput(taskId, fileBytes - length, length);
      const bytes = Buffer.concat([settled.bytes, Buffer.from(text)]).subarray(-maxBytes);
      const from = fileBytes + Buffer.byteLength(text) - bytes.length;
      let skipped = from === 0 ? 0 : bytes.subarray(0, LONGEST_DROPPED_BYTES).indexOf('\n') + 1;
      while (isInsideCharacter(bytes, skipped)) skipped += 1;
      return { text: bytes.toString('utf8', skipped), offset_bytes: from + skipped };
    },

    async keep(taskId, answer) {
      const bytes = Buffer.from(answer);
      if (bytes.length > limits.max_spooled_result_bytes) {
        throw new ServerFsError(
          'AGENT_RESULT_TOO_LARGE',
          `The answer has ${bytes.length} bytes; the limit is ${limits.max_spooled_result_bytes}. Ask the agent to write it to a file.`,
        );
      }
      const text = bytes.toString();
      const facts = { size_bytes: bytes.length, sha256: sha256(bytes) };
      if (
        bytes.length <= limits.max_final_response_bytes &&
        jsonBytes(text) <= MAX_INLINE_JSON_BYTES
      ) {
        return { storage: 'inline', text, ...facts };
      }
      await spool(taskId, bytes).catch(throwStorageError);
      return { storage: 'spool', text: cutToBytes(text, limits.result_preview_bytes), ...facts };
    },

    async read(task, offset, maxBytes) {
      if (task.runtime === COMMAND_RUNTIME) {
        return toChunk(await readOutput(task.task_id, offset, maxBytes + 1), offset, maxBytes);
      }
      if (task.status !== 'succeeded') {
        throw new ServerFsError(
          'AGENT_RESULT_NOT_RETRIEVABLE',
          `only a succeeded task has a result, and this one is ${task.status}. See get_agent_task.`,
        );
      }
      // One byte more shows whether the chunk would end inside a character.
      const window =
        task.result_storage === 'spool'
          ? await readWindow(pathOf(task.task_id), offset, maxBytes + 1).catch(throwStorageError)
          : sliceWindow(Buffer.from(task.final_response ?? ''), offset, maxBytes + 1);
      return toChunk(window, offset, maxBytes);
    },

    remove(taskIds) {
      for (const id of taskIds) {
        rmSync(pathOf(id), { force: true });
        unsettledOutput.delete(id);
      }
      if (taskIds.length > 0) removeAbandonedDrafts(folder);
    },
  };
}

interface Window {
  readonly bytes: Buffer;
  readonly totalBytes: number;
}

const sliceWindow = (all: Buffer, offset: number, length: number): Window => ({
  bytes: all.subarray(offset, offset + length),
  totalBytes: all.length,
});

async function readWindow(path: string, offset: number, length: number): Promise<Window> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, offset);
    return { bytes: buffer.subarray(0, bytesRead), totalBytes: (await file.stat()).size };
  } finally {
    await file.close();
  }
}

function toChunk({ bytes, totalBytes }: Window, offset: number, maxBytes: number): Chunk {
  if (offset > totalBytes || isInsideCharacter(bytes, 0)) {
    throw new ServerFsError(
      'INVALID_RESULT_OFFSET',
      `offset_bytes must be 0 or a next_offset_bytes; the result has ${totalBytes} bytes.`,
    );
  }
  let end = Math.min(maxBytes, bytes.length);
  while (isInsideCharacter(bytes, end)) end -= 1;
  if (end === 0 && bytes.length > 0) {
    throw new ServerFsError(
      'INVALID_RESULT_LIMIT',
      'max_bytes is too small for the next character. Pass 4 or more.',
    );
  }
  return {
    offset_bytes: offset,
    next_offset_bytes: offset + end,
    eof: offset + end === totalBytes,
    text: bytes.toString('utf8', 0, end),
  };
}

function throwStorageError(error: unknown): never {
  throw new ServerFsError(
    'AGENT_RESULT_STORAGE_ERROR',
    `The result's file in the state folder cannot be used (${systemCodeOf(error)}). Check the server's disk.`,
    { cause: error },
  );
}
