import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

export interface ProcessOptions {
  /** Added to an environment that has only `PATH` and a temporary `HOME`. */
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Passed to Node itself. */
  nodeArgs?: string[];
  /** A command that ends by becoming Node, such as `setpriv`. */
  launcher?: string[];
}

export type LogRecord = Record<string, unknown>;
export type ServerProcess = ReturnType<typeof spawnServerFs>;

/** Starts the built `serverfs` command, whichever subcommand `args` name. */
export function spawnServerFs(args: string[], options: ProcessOptions = {}) {
  const { env, cwd, nodeArgs = [], launcher = [] } = options;
  const temporary = realpathSync(mkdtempSync(join(tmpdir(), 'serverfs-home-')));
  const home = env?.HOME ?? join(temporary, 'home');
  mkdirSync(home, { recursive: true });
  // Node's own folder may also hold the developer's agents, so only Node is linked from it.
  symlinkSync(process.execPath, join(temporary, 'node'));
  const [file, ...fileArgs] = [...launcher, process.execPath, ...nodeArgs, MAIN, ...args];
  const child = spawn(file!, fileArgs, {
    cwd: cwd ?? home,
    env: { PATH: `${temporary}:/usr/bin:/bin`, ...env, HOME: home },
  });
  // A server that has ended fails the client's call; the broken pipe adds nothing.
  child.stdin.on('error', () => {});

  const lines: string[] = [];
  const logs: LogRecord[] = [];
  const changes = new EventEmitter().setMaxListeners(0);
  createInterface({ input: child.stderr }).on('line', (line) => {
    lines.push(line);
    if (line.startsWith('{')) logs.push(JSON.parse(line));
    changes.emit('change');
  });
  let silent = false;
  const silenced = once(child.stderr, 'close').then(() => {
    silent = true;
    changes.emit('change');
  });
  const exited = once(child, 'exit').then(async ([code, signal]) => {
    await silenced;
    return { code: code as number | null, signal: signal as NodeJS.Signals | null };
  });

  async function waitFor<T>(what: string, find: () => T | undefined) {
    for (;;) {
      const found = find();
      if (found !== undefined) return found;
      if (silent) throw new Error(`serverfs ended without ${what}:\n${lines.join('\n')}`);
      await once(changes, 'change');
    }
  }

  return {
    child,
    pid: child.pid!,
    home,
    /** Every line of stderr so far. */
    lines,
    /** Those lines that are log records, parsed. */
    logs,
    exited,
    /** The first record of `event` that has these `fields`, whether past or to come. */
    waitForLog: (event: string, fields: LogRecord = {}) =>
      waitFor(`the log event ${event}`, () =>
        logs.find((record) =>
          Object.entries({ event, ...fields }).every(([name, value]) => record[name] === value),
        ),
      ),
    waitForLine: (pattern: RegExp) =>
      waitFor(`a line like ${pattern}`, () => lines.find((line) => pattern.test(line))),
    /** Asks the process to end, waits for that and removes its temporary home. Safe to repeat. */
    async stop() {
      child.kill('SIGTERM');
      const deadline = setTimeout(() => child.kill('SIGKILL'), 30_000);
      const exit = await exited;
      clearTimeout(deadline);
      rmSync(temporary, { recursive: true, force: true, maxRetries: 3 });
      return exit;
    },
  };
}
