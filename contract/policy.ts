import type { NamedCommand } from './commands.js';
import { ServerFsError } from './errors.js';
import type { AgentMode, Profile, RuntimeName } from './runtimes.js';

export interface AgentPolicy {
  readonly alias: string;
  readonly agentMode: AgentMode;
  readonly agentRuntimes: readonly RuntimeName[];
}

export function findWorkdir<W extends { readonly alias: string }>(
  workdirs: readonly W[],
  alias: string,
): W {
  const workdir = workdirs.find((candidate) => candidate.alias === alias);
  if (workdir) return workdir;
  const known = [...new Set(workdirs.map((candidate) => candidate.alias))].join(', ') || 'none';
  throw new ServerFsError(
    'WORKDIR_NOT_FOUND',
    `no workdir has the alias ${JSON.stringify(alias.slice(0, 64))}. Known aliases: ${known}.`,
  );
}

/** The MCP server and the Bridge may have separate settings, so each checks against its own policy. */
export function assertTaskAllowed(
  policy: AgentPolicy,
  runtime: RuntimeName,
  profile: Profile,
): void {
  const { alias, agentMode, agentRuntimes } = policy;
  if (agentMode === 'disabled') {
    throw new ServerFsError(
      'AGENT_DISABLED',
      `agents are off in ${alias}. list_workdirs shows where they are on.`,
    );
  }
  if (!agentRuntimes.includes(runtime)) {
    throw new ServerFsError(
      'AGENT_RUNTIME_NOT_ALLOWED',
      `${runtime} is not allowed in ${alias}. Allowed there: ${agentRuntimes.join(', ') || 'none'}.`,
    );
  }
  if (profile === 'workspace-write' && agentMode === 'review') {
    throw new ServerFsError(
      'AGENT_PROFILE_NOT_ALLOWED',
      `agents may only read in ${alias}. Pass profile "review".`,
    );
  }
}

/** The command of that name, if the workdir has it and it takes these arguments. */
export function findCommand(
  workdir: { alias: string; readOnly: boolean; commands: ReadonlyMap<string, NamedCommand> },
  name: string,
  args: readonly string[],
): NamedCommand {
  const { alias, readOnly, commands } = workdir;
  if (readOnly) {
    throw new ServerFsError(
      'WORKDIR_READ_ONLY',
      `${alias} is read-only, so no command runs there.`,
    );
  }
  const command = commands.get(name.toLowerCase());
  if (!command) {
    throw new ServerFsError(
      'COMMAND_NOT_FOUND',
      `${alias} has no command called ${JSON.stringify(name)}. The owner has named: ${[...commands.keys()].join(', ') || 'none'}.`,
    );
  }
  if (args.length === 0 || command.takesArgs) return command;
  throw new ServerFsError('INVALID_REQUEST', `args: ${name} takes none. Run it without args.`);
}

/** How a chat can already run code in a workdir, by the scope that each way needs. */
export const waysToRunCode = (
  workdir: AgentPolicy & { readOnly: boolean; commands: ReadonlyMap<string, NamedCommand> },
): ('agents' | 'commands')[] => [
  ...(workdir.agentMode === 'workspace-write' && !workdir.readOnly ? (['agents'] as const) : []),
  ...(workdir.commands.size > 0 && !workdir.readOnly ? (['commands'] as const) : []),
];

interface ModelsRequest {
  readonly workdir?: string | null;
  readonly task_prompt?: string | null;
  readonly path: string;
  readonly profile: Profile;
}

/** A request for models has one of two shapes: the runtime alone, or a whole task to advise on. */
export function asksForAdvice<Request extends ModelsRequest>(
  request: Request,
): request is Request & { workdir: string; task_prompt: string } {
  const { workdir, task_prompt, path, profile } = request;
  if (workdir != null && task_prompt != null) return true;
  if (workdir == null && task_prompt == null && path === '' && profile === 'workspace-write')
    return false;
  throw new ServerFsError(
    'INVALID_REQUEST',
    'advice needs both workdir and task_prompt. For the list alone, pass only runtime.',
  );
}

/** What the owner has said of a workdir's sandbox. Paths are absolute. */
export interface SandboxPolicy {
  readonly isOn: boolean;
  readonly read: readonly string[];
  readonly write: readonly string[];
  readonly env: readonly string[];
  readonly exemptCommands: readonly string[];
}

/** Whether the command of this name, or any other program if there is none, runs in the sandbox. */
export const isConfined = (sandbox: SandboxPolicy, commandName?: string): boolean =>
  sandbox.isOn && !sandbox.exemptCommands.some((name) => name === commandName);
