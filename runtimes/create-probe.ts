import { statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import pTimeout from 'p-timeout';
import { createProcessScope } from '../linux/guard/process-scope.js';
import type { Environment, RuntimeSettings } from '../settings/settings.js';
import { describeExit, describeMissing, type Provider } from './provider.js';
import type { Probe } from './runtime.js';

export interface CliProbe {
  readonly probe: () => Promise<Probe>;
  /** What the last probe found, unless the executable has changed since. */
  readonly knownVersion: () => string | undefined;
}

/** Asks a CLI for its version. A good answer stands until the executable is replaced. */
export function createProbe(
  provider: Provider,
  settings: RuntimeSettings,
  env: Environment,
): CliProbe {
  let known: { identity: string; answer: Promise<Probe>; version?: string } | undefined;

  return {
    async probe() {
      const found = findExecutable(settings.bin, env);
      if (!found) return { available: false, missing: true, detail: describeMissing(provider) };

      const { file, identity } = found;
      if (known?.identity !== identity) {
        known = { identity, answer: askVersion(provider, file, settings.probeTimeoutMs, env) };
      }
      const asked = known;
      const answer = await asked.answer;
      if (answer.available) asked.version = answer.version;
      else known = undefined;
      return answer;
    },
    knownVersion: () =>
      known?.identity === findExecutable(settings.bin, env)?.identity ? known?.version : undefined,
  };
}

export function findExecutable(
  bin: string,
  env: Environment,
): { readonly file: string; readonly identity: string } | undefined {
  const folders = bin.includes('/') ? ['.'] : (env.PATH ?? '').split(delimiter).filter(Boolean);
  for (const file of folders.map((folder) => resolve(folder, bin))) {
    try {
      const stats = statSync(file);
      if (stats.isFile() && stats.mode & 0o111) {
        return { file, identity: [file, stats.ino, stats.ctimeMs].join() };
      }
    } catch {
      // Like a shell, pass over a folder that is missing or closed to us.
    }
  }
  return undefined;
}

async function askVersion(
  provider: Provider,
  file: string,
  milliseconds: number,
  env: Environment,
): Promise<Probe> {
  const broken = (fault: string): Probe => ({
    available: false,
    missing: false,
    detail: `${provider.title} ${fault} when asked for --version. Run that yourself to see why, or check ${provider.binVariable}.`,
  });
  const scope = createProcessScope();
  try {
    const cli = scope.spawn({ file, args: ['--version'], cwd: '/', env });
    cli.stdin.end();
    const ending = Promise.all([cli.exited, text(cli.stdout)]);
    const ended = await pTimeout(ending, { milliseconds, message: false });
    if (!ended) return broken(`gave no answer in ${milliseconds / 1000} s`);

    const [exit, output] = ended;
    if (exit.startError) return broken(`could not be started (${exit.startError})`);
    if (exit.code !== 0) return broken(describeExit(exit));
    const version = /\d+\.\d+\.\d+[\w.+-]*/.exec(output)?.[0];
    return version ? { available: true, version } : broken('named no version');
  } catch {
    return broken('could not be started');
  } finally {
    await scope.end();
  }
}
