import { ServerFsError, systemCodeOf } from '../contract/errors.js';
import type { Log } from '../contract/log.js';
import { isConfined } from '../contract/policy.js';
import { bubblewrapArguments, packArguments } from '../linux/bubblewrap.js';
import type { AgentWorkdir, BridgeSettings } from '../settings/settings.js';
import { arrange } from './arrange.js';
import { type Bubblewrap, findBubblewrap } from './find-bubblewrap.js';
import { GitIdentities } from './git-identity.js';
import { Indexes } from './indexes.js';
import { KnownLogins } from './known-logins.js';
import { unavailable } from './remedies.js';
import { NO_SANDBOX, type Sandbox, type SandboxRequest } from './sandbox.js';
import { SealedSandbox } from './sealed-sandbox.js';
import { Stage } from './stage.js';
import { findSystemSecrets } from './system.js';

const SYSTEM_SECRETS_MS = 60_000;

/** Opens the sandboxes of one process, and keeps what they have in common. */
export class Sandboxes {
  readonly logins: KnownLogins;

  readonly #settings: BridgeSettings;
  readonly #log: Log;
  readonly #indexes = new Indexes();
  readonly #gitIdentities = new GitIdentities();
  #bubblewrap: Promise<Bubblewrap> | undefined;
  #systemSecrets: { readonly paths: Promise<string[]>; readonly at: number } | undefined;

  constructor(settings: BridgeSettings, log: Log) {
    this.#settings = settings;
    this.#log = log;
    this.logins = new KnownLogins(settings.stateDir);
  }

  /** Rejects with `SANDBOX_UNAVAILABLE`. The next call then looks again, so a remedy needs no restart. */
  bubblewrap(): Promise<Bubblewrap> {
    this.#bubblewrap ??= findBubblewrap(this.#settings).catch((error: unknown) => {
      this.#bubblewrap = undefined;
      throw error;
    });
    return this.#bubblewrap;
  }

  /** Refuses work that could not be confined, or that its caller would wrongly take to be. */
  async assertReady(
    workdir: AgentWorkdir,
    work: {
      readonly commandName?: string;
      readonly needs_sandbox?: boolean | undefined;
      readonly isInCopy?: boolean;
    },
  ): Promise<void> {
    if (work.isInCopy || isConfined(workdir.sandbox, work.commandName)) await this.bubblewrap();
    if (work.needs_sandbox && !workdir.sandbox.isOn) {
      throw new ServerFsError(
        'SANDBOX_UNAVAILABLE',
        `this server has the sandbox on in ${workdir.alias}, but the Bridge that it uses has it off. The owner must start both with the same SERVERFS_SANDBOX.`,
      );
    }
  }

  async open(request: SandboxRequest, signal: AbortSignal): Promise<Sandbox> {
    const { workdir, program, mounts } = request;
    if (!isConfined(workdir.sandbox, 'name' in program ? program.name : undefined)) {
      return mounts?.length ? this.#showCopy(request, await this.bubblewrap()) : NO_SANDBOX;
    }
    const shared = {
      settings: this.#settings,
      log: this.#log,
      logins: this.logins,
      indexes: this.#indexes,
      gitIdentities: this.#gitIdentities,
    };
    const [bubblewrap, systemSecrets] = await Promise.all([this.bubblewrap(), this.#findSecrets()]);
    const sandbox = new SealedSandbox({ ...shared, bubblewrap, systemSecrets }, request);
    try {
      await sandbox.prepare(signal);
      return sandbox;
    } catch (error) {
      await sandbox.close();
      throw isOutOfWatches(error) ? outOfWatches() : error;
    }
  }

  close(): void {
    this.#indexes.closeIdle();
  }

  #findSecrets(): Promise<string[]> {
    const now = performance.now();
    if (!this.#systemSecrets || now - this.#systemSecrets.at > SYSTEM_SECRETS_MS) {
      this.#systemSecrets = { paths: findSystemSecrets(), at: now };
    }
    return this.#systemSecrets.paths;
  }

  /** With the sandbox off, bubblewrap only puts the copy at the workdir's path. */
  #showCopy({ mounts = [] }: SandboxRequest, found: Bubblewrap): Sandbox {
    const stage = new Stage(this.#settings.stateDir);
    const args = bubblewrapArguments({
      isSealed: false,
      hasUserNamespace: found.hasUserNamespace,
      mounts: arrange(mounts),
    });
    const bubblewrap = { ...found, argumentsFile: stage.write('arguments', packArguments(args)) };
    return {
      ...NO_SANDBOX,
      confine: (spawn) => (command) => spawn({ ...command, bubblewrap }),
      close: () => stage.remove().catch(() => {}),
    };
  }
}

const isOutOfWatches = (error: unknown): boolean =>
  ['ENOSPC', 'EMFILE'].includes(systemCodeOf(error) ?? '') && /inotify|watch/.test(String(error));

const outOfWatches = (): Error =>
  unavailable(
    'it watches each folder of the workdir for denied files, and the kernel allows no more watches',
    'raise fs.inotify.max_user_watches and fs.inotify.max_user_instances with sysctl',
  );
