import { statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Environment } from '../contract/environment.js';
import type { RuntimeSettings } from './definition.js';
import { describeExit, describeMissing, describeOutdated, type Provider } from './provider.js';
import type { Adapter, Probe, VersionAnswer } from './runtime.js';

/** What `env` prints when a script's first line names a program that is not there. */
const MISSING_INTERPRETER = /\benv: \W?([\w.-]+)\W?: /;

/** Asks a CLI for its version. A good answer stands until the executable is replaced. */
export function createProbe(
  provider: Provider,
  settings: RuntimeSettings,
  env: Environment,
): Adapter['probe'] {
  let known: { identity: string; answer: Promise<Probe> } | undefined;

  return async (askVersion) => {
    const found = findExecutable(settings.bin, env);
    if (!found) return { available: false, missing: true, detail: describeMissing(provider) };

    const { file, identity } = found;
    if (known?.identity !== identity) {
      const timeoutMs = settings.probeTimeoutMs;
      const asking = askVersion({ file, env, timeoutMs });
      known = { identity, answer: asking.then((said) => toProbe(provider, said, timeoutMs)) };
    }
    const answer = await known.answer;
    if (!answer.available) known = undefined;
    return answer;
  };
}

/** A program that is not found keeps its name, so that the failure to start it tells the cause. */
export const fileToStart = ({ bin }: RuntimeSettings, env: Environment): string =>
  findExecutable(bin, env)?.file ?? bin;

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

function toProbe(provider: Provider, answer: VersionAnswer, timeoutMs: number): Probe {
  const broken = (fault: string): Probe => ({
    available: false,
    missing: false,
    detail: `${provider.title} ${fault} when asked for --version. Run that yourself to see why, or check ${provider.binVariable}.`,
  });
  if (answer instanceof Error) return { available: false, missing: false, detail: answer.message };
  if (answer === 'timedOut') return broken(`gave no answer in ${timeoutMs / 1000} s`);
  if (answer === 'failed') return broken('could not be started');

  const { exit, output } = answer;
  if (exit.startError) return broken(`could not be started (${exit.startError})`);
  const interpreter = exit.code === 127 && MISSING_INTERPRETER.exec(exit.stderr)?.[1];
  if (interpreter) {
    const detail = `${provider.title} needs \`${interpreter}\`, which is not on the PATH that ServerFS was started with. Add its folder to that PATH.`;
    return { available: false, missing: true, detail };
  }
  if (exit.code !== 0) return broken(describeExit(exit));
  const version = /\d+\.\d+\.\d+[\w.+-]*/.exec(output)?.[0];
  if (!version) return broken('named no version');
  const detail = describeOutdated(provider, version);
  return detail ? { available: false, missing: true, detail } : { available: true, version };
}
