import { existsSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import type { Environment } from '../../contract/environment.js';
import { providerError } from '../provider.js';
import type { SessionHost, SessionTask } from '../runtime.js';
import type { AcpAgent } from './agent.js';
import { isTrusted, readTrustRules } from './trust-rules.js';

/**
 * An agent keeps trust by folder, and trust decides whether it obeys a project's settings and runs
 * its hooks. A private copy lies elsewhere, so it would get the trust of the state folder. This
 * returns the variables that give it the trust of its original, for one process.
 */
export function carryTrust(
  { provider, trust }: AcpAgent,
  { copy, cwd }: SessionTask,
  env: Environment,
  host: Pick<SessionHost, 'warn'>,
): Environment {
  if (!copy || !trust) return {};
  const usersFile =
    (trust.format === 'levels' && env[trust.variable]) || trust.file(env.HOME || homedir(), env);
  const rules = readTrustRules(provider, usersFile, trust.format);
  const isOriginalTrusted = (folder: string): boolean | undefined =>
    isTrusted(rules, join(copy.of, relative(copy.folder, folder)));

  if (trust.format === 'levels') {
    const levels = [copy.folder, cwd].flatMap((folder) => {
      const answer = isOriginalTrusted(folder);
      return answer === undefined ? [] : [[folder, answer ? 'TRUST_FOLDER' : 'DO_NOT_TRUST']];
    });
    const file = `${copy.folder}.trust.json`;
    writeFileSync(file, JSON.stringify(Object.fromEntries(levels)), { mode: 0o600 });
    return { [trust.variable]: file };
  }

  const [original, inCopy] = [isOriginalTrusted(cwd), isTrusted(rules, cwd)];
  if (inCopy && !original) {
    throw providerError(
      provider,
      "it trusts the folder that holds ServerFS's private copies but not this project, so in a copy it would run the project's hooks. Leave out isolated, or have the user trust the project in it.",
    );
  }
  const skipped = trust.trustedOnly.filter((path) =>
    [copy.folder, cwd].some((folder) => existsSync(join(folder, path))),
  );
  if (original && !inCopy && skipped.length > 0) {
    host.warn(
      'project_settings_skipped',
      `${provider.title} trusts the project but not its private copy, so it works without ${skipped.join(', ')}. Leave out isolated if the task needs them.`,
    );
  }
  return {};
}
