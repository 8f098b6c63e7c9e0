import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import pLimit from 'p-limit';
import type { z } from 'zod';
import { ServerFsError } from '../contract/errors.js';
import { inMib } from '../contract/limits.js';
import { answerSchema, type Job, LIMITS, MAX_CHILDREN, Unreadable } from './job.js';

/** Unlike other refusals, this may come of a busy machine. */
export class ParserEnded extends Unreadable {}

/**
 * Has a child process do a job, so that no file can stall or end the server. `load` runs when a
 * child is free, so waiting jobs hold no file in memory. Rejects with `Unreadable`.
 */
export function convert<Result>(
  load: () => Promise<Job>,
  schema: z.ZodType<Result>,
): Promise<Result> {
  return whenFree(async () => {
    const job = await load();
    const child = idle.values().next().value ?? (await Child.start());
    const answer = answerSchema.parse(await child.ask(job));
    if ('refusal' in answer) throw new Unreadable(answer.refusal);
    return schema.parse(answer.result);
  });
}

const whenFree = pLimit(MAX_CHILDREN);
const idle = new Set<Child>();

/** A child's start costs more than most files, so it is used again. Its memory never shrinks. */
const IDLE_MS = 10_000;
const LIFE_MS = 60_000;

/** The limit on CPU time ends a child that is stuck when its server is killed. */
const WITH_LIMITS = `ulimit -c 0; ulimit -d ${LIMITS.memoryBytes / 1024}; ulimit -t 600; exec "$@"`;

class Child {
  readonly #process: ChildProcess;
  readonly #retiresAt = performance.now() + LIFE_MS;
  readonly #exited = new AbortController();
  #timer: NodeJS.Timeout | undefined;

  static async start(): Promise<Child> {
    const script = createRequire(import.meta.url).resolve('#documents');
    const child = spawn('/bin/sh', ['-c', WITH_LIMITS, 'sh', process.execPath, script], {
      cwd: '/',
      env: {},
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      serialization: 'advanced',
    });
    await once(child, 'spawn').catch(() => {
      throw new ServerFsError(
        'RESOURCE_EXHAUSTED',
        'the server cannot start a process. Try again.',
      );
    });
    return new Child(child);
  }

  private constructor(child: ChildProcess) {
    this.#process = child;
    child.on('exit', () => {
      idle.delete(this);
      this.#exited.abort();
    });
    // A child exits when its channel closes, so it need not keep the server alive.
    child.unref();
    child.channel?.unref();
  }

  async ask(job: Job): Promise<unknown> {
    idle.delete(this);
    this.#endAfter(LIMITS.seconds * 1000);
    try {
      // A failure to send shows as the child's exit.
      this.#process.send(job, () => {});
      const { signal } = this.#exited;
      const [answer] = (await once(this.#process, 'message', { signal })) as unknown[];
      if (performance.now() > this.#retiresAt) this.#end();
      else if (!this.#process.killed) idle.add(this);
      return answer;
    } catch {
      throw new ParserEnded(
        this.#process.killed
          ? `took over ${LIMITS.seconds} seconds to read. Save a part of it as a new file.`
          : `ended its parser. It is damaged, or needs over ${inMib(LIMITS.memoryBytes)} of memory.`,
      );
    } finally {
      this.#endAfter(IDLE_MS).unref();
    }
  }

  #endAfter(ms: number): NodeJS.Timeout {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#end(), ms);
    return this.#timer;
  }

  #end(): void {
    idle.delete(this);
    this.#process.kill('SIGKILL');
  }
}
