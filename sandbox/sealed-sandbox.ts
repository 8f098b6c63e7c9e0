import { homedir } from 'node:os';
import { join } from 'node:path';
import { messageOf, ServerFsError } from '../contract/errors.js';
import type { Log } from '../contract/log.js';
import { bubblewrapArguments, packArguments } from '../linux/bubblewrap.js';
import type { GuardedProcess, Spawn } from '../linux/guard/guarded-process.js';
import { seccompFilter } from '../linux/seccomp.js';
import type { InSandbox } from '../runtimes/runtime.js';
import type { BridgeSettings } from '../settings/settings.js';
import { type AgentParts, prepareAgent } from './agent.js';
import {
  confineCommands,
  noteAgentIsRunning,
  SHELL_START,
  writeShellStart,
} from './agent-commands.js';
import { secretsIn } from './agent-settings.js';
import { recordSession } from './copy-in.js';
import { explainFailure, type Withheld } from './explain.js';
import type { Bubblewrap } from './find-bubblewrap.js';
import type { GitIdentities } from './git-identity.js';
import { GuardedWorkdir } from './guarded-workdir.js';
import type { Indexes } from './indexes.js';
import type { KnownLogins } from './known-logins.js';
import { Lender } from './lend.js';
import { type Login, syncLogin, watchLogin } from './logins.js';
import { type Prepared, planSandbox, storeOf } from './plan.js';
import type { Sandbox, SandboxRequest } from './sandbox.js';
import { Stage } from './stage.js';

interface Shared {
  readonly settings: BridgeSettings;
  readonly log: Log;
  readonly indexes: Indexes;
  readonly logins: KnownLogins;
  readonly gitIdentities: GitIdentities;
  readonly bubblewrap: Bubblewrap;
  readonly systemSecrets: readonly string[];
}

/** Keeps one sandbox as it was planned for as long as its program runs. */
export class SealedSandbox implements Sandbox {
  inside: InSandbox | undefined;
  breach: Error | undefined;

  readonly #shared: Shared;
  readonly #request: SandboxRequest;
  readonly #stage: Stage;
  readonly #workdir: GuardedWorkdir;
  /** What `close` does, the last first. */
  readonly #cleanups: (() => unknown)[] = [];
  #prepared: Prepared | undefined;
  #withheld: Withheld | undefined;
  #program: GuardedProcess | undefined;

  constructor(shared: Shared, request: SandboxRequest) {
    this.#shared = shared;
    this.#request = request;
    this.#stage = new Stage(shared.settings.stateDir);
    this.#workdir = new GuardedWorkdir(request, this.#stage, shared.bubblewrap, () => this.#stop());
    this.#cleanups.push(() => this.#stage.remove());
    this.#cleanups.push(() => this.#workdir.close());
  }

  async prepare(signal: AbortSignal): Promise<void> {
    const { settings, bubblewrap } = this.#shared;
    const { workdir, isReadOnly } = this.#request;
    const roots = settings.workdirs.map(({ root }) => root);
    const lender = new Lender(settings.agentEnv.HOME || homedir(), roots);
    const steps = [
      this.#workdir.prepare(this.#shared.indexes, roots, signal),
      this.#prepareAgent(lender, signal),
      this.#shared.gitIdentities.of(workdir.root, signal),
    ] as const;
    // Each may still add to the cleanups.
    await Promise.allSettled(steps);
    const [mounts, agent, gitConfig] = await Promise.all(steps);
    const mayNest = bubblewrap.canNest && (agent?.hasOwnSandbox ?? false);
    const stage = this.#stage;
    const loginFiles = agent?.logins.filter((login) => this.#sync(login)).map(({ at }) => at) ?? [];
    const loginVariables = agent?.loginVariables ?? [];
    if (agent) writeShellStart(stage, loginVariables);
    const shells =
      agent && mayNest ? confineCommands(stage, agent.shells, loginFiles, bubblewrap) : [];
    this.inside = {
      canNest: mayNest,
      loginFiles,
      loginVariables,
      shellStart: SHELL_START,
      mcpServers: agent?.mcpServers ?? [],
    };
    this.#prepared = {
      ...this.#shared,
      ...mounts,
      pins: [...mounts.pins, ...shells],
      workdir,
      isReadOnly,
      lender,
      stage,
      agent,
      gitConfig,
      mayNest,
    };
  }

  confine(spawn: Spawn): Spawn {
    return (given) => {
      const prepared = this.#prepared;
      if (!prepared || this.breach) throw this.breach ?? new Error('the sandbox is not ready');
      const { program, workdir, isReadOnly } = this.#request;
      const { bubblewrap, stage, agent, mayNest, settings } = prepared;
      const command = agent?.adapt(given) ?? given;
      const words = 'words' in program ? program.words : [given.file, ...given.args];
      const { mounts, env } = planSandbox(prepared, command, words);
      const variables = Object.keys(settings.agentEnv).filter((name) => !(name in env));
      this.#withheld = {
        mounts,
        root: workdir.root,
        isReadOnly,
        files: this.#workdir.deniedNames,
        variables,
      };

      const args = bubblewrapArguments({ ...bubblewrap, isSealed: true, mounts });
      const argumentsFile = stage.write('arguments', packArguments(args));
      const filterFile = stage.write('filter', seccompFilter({ mayNest }));
      const started = spawn({
        ...command,
        env,
        bubblewrap: { ...bubblewrap, argumentsFile, filterFile },
      });
      this.#program = started;
      // Unlike `once`, this does not start the stream before its reader is there.
      if (mayNest) started.stdout.prependOnceListener('data', () => this.#noteRunning());
      void started.leader.then((pid) => this.#workdir.started(pid, mayNest));
      return started;
    };
  }

  explain(output: string): string | undefined {
    return this.#withheld && explainFailure(output, this.#withheld);
  }

  recordSession(storedId: string): void {
    recordSession(this.#agentStore(), storedId);
  }

  async close(): Promise<void> {
    for (let cleanup = this.#cleanups.pop(); cleanup; cleanup = this.#cleanups.pop()) {
      try {
        await cleanup();
      } catch (error) {
        this.#shared.log.warn('sandbox_cleanup_failed', { cause: messageOf(error) });
      }
    }
  }

  async #prepareAgent(lender: Lender, signal: AbortSignal): Promise<AgentParts | undefined> {
    const { program, workdir } = this.#request;
    if (!('runtime' in program)) return undefined;
    const [env, store, stage] = [this.#shared.settings.agentEnv, this.#agentStore(), this.#stage];
    const agent = await prepareAgent({
      ...program,
      root: workdir.root,
      store,
      env,
      lender,
      stage,
      signal,
    });
    this.#shared.logins.add(agent.secrets);
    for (const login of agent.logins) {
      const sync = (): unknown => this.#sync(login);
      this.#cleanups.push(sync, watchLogin(login, sync));
    }
    return agent;
  }

  /** Says whether there is a login. */
  #sync(login: Login): boolean {
    try {
      const content = syncLogin(login);
      this.#shared.logins.add(secretsIn(content));
      return content !== undefined;
    } catch (error) {
      this.#shared.log.warn('login_not_synced', { cause: messageOf(error) });
      return true;
    }
  }

  #agentStore(): string {
    const { program, workdir } = this.#request;
    const name = 'runtime' in program ? program.runtime.definition.name : '';
    return join(storeOf(this.#shared.settings.stateDir, workdir.root), 'agents', name);
  }

  #noteRunning(): void {
    try {
      noteAgentIsRunning(this.#stage);
    } catch {
      this.#stop();
    }
  }

  #stop(): void {
    this.breach ??= new ServerFsError(
      'SANDBOX_UNAVAILABLE',
      "a denied or read-only file of the workdir, such as git's config or hooks, was replaced and could not be guarded, so the work was stopped.",
    );
    this.#program?.terminate();
  }
}
