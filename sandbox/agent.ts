import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import type { Environment } from '../contract/environment.js';
import { ServerFsError } from '../contract/errors.js';
import { foldersAbove } from '../leases/is-inside.js';
import type { Mount } from '../linux/bubblewrap.js';
import type { Command } from '../linux/guard/guarded-process.js';
import { findExecutable } from '../runtimes/create-probe.js';
import type { EnabledRuntime } from '../runtimes/definition.js';
import type { InSandbox } from '../runtimes/runtime.js';
import { fillFolder, placeFolders } from './agent-folders.js';
import { mcpServersIn, programsWrappedBy, secretsIn, variablesNamedIn } from './agent-settings.js';
import { copyNotes, copySessionFiles, hasSession } from './copy-in.js';
import type { Lender } from './lend.js';
import type { Login } from './logins.js';
import { importsOf } from './named-files.js';
import { STAGE_AT, type Stage } from './stage.js';
import { accountVariables, SECRET_NAME } from './variables.js';

/** What an agent's sandbox has that a command's has not. */
export interface AgentParts {
  readonly own: readonly Mount[];
  readonly lent: readonly Mount[];
  /** The names of the user's variables that it gets, and of those among them that are logins. */
  readonly variables: readonly string[];
  readonly loginVariables: readonly string[];
  readonly logins: readonly (Login & { readonly at: string })[];
  /** The values of the keys in its settings and variables. */
  readonly secrets: readonly string[];
  readonly mcpServers: InSandbox['mcpServers'];
  readonly hasOwnSandbox: boolean;
  /** The paths of the shells that it can start for a command. */
  readonly shells: readonly string[];
  /** Makes the adapter's command fit to run in the sandbox. */
  adapt(command: Command): Command;
}

interface AgentRequest {
  readonly runtime: EnabledRuntime;
  readonly resumeSessionId: string | undefined;
  readonly root: string;
  readonly store: string;
  readonly env: Environment;
  readonly lender: Lender;
  readonly stage: Stage;
  readonly signal: AbortSignal;
}

export async function prepareAgent(request: AgentRequest): Promise<AgentParts> {
  const { runtime, resumeSessionId, root, store, lender, stage } = request;
  const { home } = runtime.definition;
  const env = { ...request.env, ...home.chosenVariables?.(runtime) };
  const folders = placeFolders(home, lender, env, store);
  const filled = await Promise.all(folders.map((folder) => fillFolder(folder, lender, root, env)));
  await Promise.all(folders.map((folder) => copyNotes(folder, root)));
  const settings = filled.flatMap((folder) => folder.settings);

  const isImported = resumeSessionId !== undefined && !hasSession(store, resumeSessionId);
  const session = isImported && (home.sessionName?.(resumeSessionId) ?? resumeSessionId);
  if (session) await Promise.all(folders.map((folder) => copySessionFiles(folder, session)));
  if (session && home.sessionTransfer) {
    stage.write('session', await exportSession(request, [...home.sessionTransfer.export, session]));
  }
  const importArgs = session ? home.sessionTransfer?.import : undefined;

  const named = variablesNamedIn(settings);
  const own = home.variables(env);
  const variables = Object.keys(env).filter((name) => own.test(name) || named.includes(name));
  const loginVariables = variables.filter((name) => SECRET_NAME.test(name) && /^\w+$/.test(name));
  const instructions = foldersAbove(root).flatMap((folder) =>
    (home.instructions ?? []).map((name) => join(folder, name)),
  );
  const read = [
    ...(home.reads?.(lender.home, env) ?? []),
    ...instructions,
    ...importsOf(instructions, lender),
  ];
  const bin = lender.resolve(findExecutable(runtime.bin, env)?.file ?? '/')?.real;
  const wrapped = bin && !lender.isInWorkdir(bin) ? programsWrappedBy(bin, lender.home) : [];
  return {
    own: filled.flatMap((folder) => folder.own),
    lent: [
      ...filled.flatMap((folder) => folder.lent),
      ...read.flatMap((path) => lender.named(path)),
      ...wrapped
        .filter((path) => !lender.isInWorkdir(path))
        .flatMap((path) => lender.program(path)),
    ],
    variables,
    loginVariables,
    logins: filled.flatMap((folder) => folder.logins),
    secrets: secretsIn([settings, Object.fromEntries(variables.map((name) => [name, env[name]]))]),
    mcpServers: mcpServersIn(settings),
    hasOwnSandbox: home.hasOwnSandbox?.(settings) ?? false,
    shells: findShells(home.shells ?? [], env),
    adapt(command) {
      const files = (home.fileVariables ?? []).flatMap((name) => {
        const path = command.env[name];
        if (path === undefined) return [];
        stage.write(basename(path), readFileSync(path));
        return [[name, join(STAGE_AT, basename(path))] as const];
      });
      const added = { ...home.sandboxVariables?.(lender.home, env), ...Object.fromEntries(files) };
      const adapted = { ...command, env: { ...command.env, ...added } };
      if (!importArgs) return adapted;
      const first = `"$0" ${importArgs.join(' ')} ${STAGE_AT}/session </dev/null >&2 && exec "$0" "$@"`;
      return { ...adapted, file: '/bin/sh', args: ['-c', first, command.file, ...command.args] };
    },
  };
}

function findShells(names: readonly string[], env: Environment): string[] {
  const ofAccount = accountVariables().SHELL ?? '';
  const places = names.flatMap((name) => [name, `/bin/${name}`, `/usr/local/bin/${name}`]);
  if (names.includes(basename(ofAccount))) places.push(ofAccount);
  return places.flatMap((place) => findExecutable(place, env)?.file ?? []);
}

const EXPORT_LIMIT_MS = 60_000;

async function exportSession(
  { runtime, env, signal }: AgentRequest,
  args: readonly string[],
): Promise<string> {
  const { failed, stdout } = await execa(runtime.bin, args, {
    cwd: '/',
    env,
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
    timeout: EXPORT_LIMIT_MS,
    cancelSignal: signal,
  });
  if (!failed) return stdout;
  throw new ServerFsError(
    'AGENT_SESSION_NOT_RESUMABLE',
    `${runtime.definition.provider.title} could not export the session to continue. Submit a new task.`,
  );
}
