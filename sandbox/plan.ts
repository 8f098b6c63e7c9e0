// Decides all that one program can see. The result is a plain value.

import { createHash } from 'node:crypto';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import type { Environment } from '../contract/environment.js';
import type { UserConfig } from '../git/user-config.js';
import { isInside } from '../leases/is-inside.js';
import { empty, type Mount } from '../linux/bubblewrap.js';
import type { Command } from '../linux/guard/guarded-process.js';
import { findExecutable } from '../runtimes/create-probe.js';
import type { BridgeSettings } from '../settings/settings.js';
import type { AgentParts } from './agent.js';
import { SHELL_START } from './agent-commands.js';
import { isProgram } from './agent-settings.js';
import { arrange } from './arrange.js';
import type { Bubblewrap } from './find-bubblewrap.js';
import type { WorkdirMounts } from './guarded-workdir.js';
import { cachesAndSettings, gitConfigFor, profileFor } from './home.js';
import type { Lender } from './lend.js';
import { statusAt } from './look.js';
import type { SandboxedFolder } from './sandbox.js';
import { STAGE_AT, type Stage } from './stage.js';
import { coverPrivate, lendOwnersPaths } from './surroundings.js';
import { SYSTEM } from './system.js';
import { lendToolchains } from './toolchains.js';
import { isListed, ordinaryPartOf } from './variables.js';

export interface Plan {
  readonly mounts: readonly Mount[];
  readonly env: Environment;
}

/** What had to be waited for, and does not depend on the command. */
export interface Prepared extends WorkdirMounts {
  readonly settings: BridgeSettings;
  readonly workdir: SandboxedFolder;
  readonly isReadOnly: boolean;
  readonly bubblewrap: Bubblewrap;
  readonly lender: Lender;
  readonly stage: Stage;
  readonly systemSecrets: readonly string[];
  readonly gitConfig: UserConfig | undefined;
  readonly agent: AgentParts | undefined;
  /** Whether the program may start a sandbox of its own. */
  readonly mayNest: boolean;
}

/** Holds what lasts between the tasks of a workdir. */
export const storeOf = (stateDir: string, root: string): string =>
  join(
    stateDir,
    'sandbox',
    `${basename(root)}-${createHash('sha256').update(root).digest('hex').slice(0, 12)}`,
  );

/** `ownersWords` are the words of the command line that no chat has chosen. */
export function planSandbox(
  prepared: Prepared,
  command: Command,
  ownersWords: readonly string[],
): Plan {
  const { settings, workdir, isReadOnly, bubblewrap, lender, stage, agent } = prepared;
  const env = environmentFor(prepared, command);
  const named = lendOwnersPaths(lender, workdir, isReadOnly);
  const programs = [
    ...ownersWords.map((word, at) => (at === 0 ? findOn(env, word) : word)),
    findOn(env, 'node'),
  ]
    .filter((word, at, all) => word.startsWith('/') && isProgram(word, all[at - 1]))
    .filter((path) => !isInside(path, workdir.root))
    .flatMap((path) => lender.program(path));
  const lentForPrograms = [...programs, ...(agent?.lent ?? [])];
  // A home that is served is the workdir's, as it is.
  const isHomeServed = isInside(lender.home, workdir.root);

  const own = [
    empty('/tmp'),
    empty('/var/tmp'),
    stage.mount,
    ...[bubblewrap.bin, bubblewrap.mount].flatMap((path) => lender.named(path)),
    ...(isHomeServed ? [] : [empty(lender.home)]),
    ...named.filter(({ type }) => type !== 'link'),
    ...prepared.inWorkdir,
    ...(agent?.own ?? []),
  ];
  const lent = [
    ...(isHomeServed ? [] : homeFor(prepared, env)),
    ...prepared.otherWorkTrees,
    ...(lender.resolve(env.HOME ?? '/')?.links ?? []),
    ...named.filter(({ type }) => type === 'link'),
    ...SYSTEM.flatMap((path) => lender.named(path)),
    ...lendToolchains(lender, settings.agentEnv),
    ...(prepared.gitConfig?.files.slice(1) ?? []).flatMap((path) => lender.found(path)),
    ...lentForPrograms,
  ];
  const covers = coverPrivate(arrange(own, lent), {
    ...prepared,
    named,
    projects: lentForPrograms,
  });
  return { mounts: [...arrange([...own, ...covers], lent), ...prepared.pins], env };
}

const findOn = (env: Environment, name: string): string =>
  name.includes('/') ? name : (findExecutable(name, env)?.file ?? name);

/** The variables that the program needs of the user's, and all that its adapter has set. */
function environmentFor(prepared: Prepared, command: Command): Environment {
  const { settings, workdir, agent, mayNest } = prepared;
  const isPassedWhole = (name: string): boolean =>
    command.env[name] !== settings.agentEnv[name] ||
    isListed(workdir.sandbox.env, name) ||
    (agent?.variables.includes(name) ?? false);
  const passed: Record<string, string> = {};
  for (const [name, value] of Object.entries(command.env)) {
    const part = value === undefined || isPassedWhole(name) ? value : ordinaryPartOf(name, value);
    if (part !== undefined) passed[name] = part;
  }
  const folders = (passed.PATH ?? '/usr/bin:/bin').split(delimiter);
  // A command could make a missing folder, and leave there a program that such an agent would run.
  const path = mayNest
    ? [`${STAGE_AT}/bin`, ...folders.filter((folder) => isAbsolute(folder) && statusAt(folder))]
    : folders;
  return {
    ...passed,
    PATH: path.join(delimiter),
    ...(agent && { BASH_ENV: SHELL_START }),
  };
}

/** These give way where the owner lets in the real thing. */
function homeFor(prepared: Prepared, env: Environment): Mount[] {
  const { settings, workdir, isReadOnly, lender, stage, agent, gitConfig } = prepared;
  const inHome = (name: string): string => join(lender.home, name);
  // A review's caches are its own, since a writing task runs what it finds in them.
  const caches = join(
    storeOf(settings.stateDir, workdir.root),
    isReadOnly ? 'review-cache' : 'cache',
  );
  return [
    ...cachesAndSettings(lender, caches, stage),
    stage.show(inHome('.profile'), profileFor(env)),
    ...(agent ? [stage.show(inHome('.zshenv'), `. ${SHELL_START}\n`)] : []),
    ...(gitConfig ? [stage.show(inHome('.gitconfig'), gitConfigFor(gitConfig, stage))] : []),
  ];
}
