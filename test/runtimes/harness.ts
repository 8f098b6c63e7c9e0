import { execFileSync } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { askVersionAlone } from '../../actors/probe-job.js';
import type { Approval, Decision, Question } from '../../contract/requests.js';
import type { RuntimeName } from '../../contract/runtimes.js';
import type { TokenUsage } from '../../contract/tasks.js';
import type { Spawn } from '../../linux/guard/guarded-process.js';
import { createProcessScope } from '../../linux/guard/process-scope.js';
import { loadRuntime } from '../../runtimes/load-runtimes.js';
import type { Runtime, SessionHost, SessionTask } from '../../runtimes/runtime.js';
import { startModelEndpoint, USAGE_PER_REPLY } from '../support/model-endpoint.js';
import { createProviders, type UserSettings } from '../support/providers.js';
import { scratch, writeFiles } from '../support/scratch.js';

/** `node <this> FILE` is an MCP server that creates FILE when it starts, and has a `touch` tool. */
export const MCP_SERVER = fileURLToPath(new URL('touch-server.mjs', import.meta.url));

interface World {
  /** Files, by their path below the user's home and below the workdir. */
  readonly home?: Record<string, string>;
  readonly project?: Record<string, string>;
  readonly env?: Record<string, string | undefined>;
  readonly settings?: object;
}

/** A runtime, its user and a git repository to work in. No test may change the user's settings. */
export async function setUp(
  name: RuntimeName,
  describe: (cwd: string, endpointUrl: string) => World & UserSettings = () => ({}),
) {
  const root = scratch();
  const cwd = join(root, 'project');
  mkdirSync(cwd);
  const endpoint = await startModelEndpoint();
  const world = describe(cwd, endpoint.url);
  const providers = createProviders(root, endpoint, world);
  writeFiles(providers.home, world.home ?? {});
  writeFiles(cwd, world.project ?? {});
  execFileSync('git', ['init', '--quiet'], { cwd, env: providers.agentEnv });

  const runtime = await loadRuntime(
    { ...(providers.runtimes[name] ?? providers.acpRuntimes[name]), ...world.settings },
    { ...providers.agentEnv, ...world.env },
  );
  const settingsBefore = providers.readSettings(cwd);
  onTestFinished(async () => {
    await endpoint.close();
    expect(providers.readSettings(cwd)).toEqual(settingsBefore);
  });

  const start = (prompt: string, options: TaskOptions = {}) =>
    startTask(runtime, { prompt, cwd, ...options });
  return {
    runtime,
    endpoint,
    providers,
    cwd,
    start,
    /** Runs a task to its end, and closes it. */
    async run(prompt: string, options?: TaskOptions) {
      const task = start(prompt, options);
      const result = await task.session.result.finally(task.close);
      return { ...task.seen, result };
    },
    files: () => readdirSync(cwd).filter((file) => file !== '.git'),
    read: (file: string) => readFileSync(join(cwd, file), 'utf8'),
    models: () => endpoint.requests.map(({ model }) => model),
  };
}

type TaskOptions = Partial<SessionTask> & Partial<Pick<SessionHost, 'approve' | 'ask'>>;

export function startTask(
  runtime: Runtime,
  options: TaskOptions & { prompt: string; cwd: string },
) {
  const scope = createTestScope();
  const changes = new EventEmitter();
  let output = '';
  const seen = {
    sessionId: undefined as string | undefined,
    events: [] as Record<string, unknown>[],
    warnings: [] as { code: string; message: string }[],
    approvals: [] as Approval[],
    questions: [] as Question[],
    drafts: [] as string[],
    usage: undefined as TokenUsage | undefined,
  };
  const session = runtime.startSession(
    { profile: 'workspace-write', model: undefined, resumeSessionId: undefined, ...options },
    {
      spawn(command) {
        const process = scope.spawn(command);
        // Watching through `emit` leaves the stream's flow to the adapter.
        const emit = process.stdout.emit.bind(process.stdout);
        process.stdout.emit = (event: string, ...args: unknown[]) => {
          if (event === 'data') output += String(args[0]);
          changes.emit('change');
          return emit(event, ...args);
        };
        return process;
      },
      started: ({ sessionId }) => void (seen.sessionId = sessionId),
      event(event, payload) {
        seen.events.push({ event, ...payload });
        changes.emit('change');
      },
      warn(code, message) {
        seen.warnings.push({ code, message });
        changes.emit('change');
      },
      heartbeat() {},
      draft: (text) => void seen.drafts.push(text),
      usage: (totals) => void (seen.usage = totals),
      async approve(approval, withdrawn) {
        seen.approvals.push(approval);
        changes.emit('change');
        return options.approve?.(approval, withdrawn);
      },
      async ask(questions, withdrawn) {
        seen.questions.push(...questions);
        return options.ask?.(questions, withdrawn);
      },
    },
  );
  // A test that closes a session early need not read its result.
  session.result.catch(() => {});

  async function until(holds: () => unknown) {
    while (!holds()) await once(changes, 'change');
  }

  return {
    session,
    seen,
    kill: () => scope.end(),
    close: () => session.close().finally(() => scope.end()),
    until,
    /** All that the provider has written to the adapter. */
    output: () => output,
    /** Waits until the provider has written `text` to the adapter. */
    printed: (text: string) => until(() => output.includes(text)),
  };
}

/** A user who gives this answer to every approval. */
export const always = (decision: Decision) => ({
  approve: async (approval: Approval) => ({
    decision,
    granted_permission_ids: decision.startsWith('approve')
      ? (approval.requested_permissions ?? []).map(({ permission_id }) => permission_id)
      : [],
  }),
});

export const usageOf = (replies: number): TokenUsage => ({
  input_tokens: replies * USAGE_PER_REPLY.input_tokens,
  cached_input_tokens: replies * USAGE_PER_REPLY.cached_input_tokens,
  output_tokens: replies * USAGE_PER_REPLY.output_tokens,
});

/** Opens a discovery. `exited` settles once its process has gone, with no help from the guard. */
export function openCatalog({ discovery }: Runtime) {
  if (discovery.scope === 'unsupported') throw new Error('This runtime has no discovery.');
  const scope = createTestScope();
  let spawn!: Spawn;
  const spawned = new Promise<ReturnType<Spawn>>((resolve) => {
    spawn = (command) => {
      const process = scope.spawn(command);
      resolve(process);
      return process;
    };
  });
  return { catalog: discovery.open(spawn), exited: spawned.then(({ exited }) => exited) };
}

export async function discover(runtime: Runtime) {
  const { catalog, exited } = openCatalog(runtime);
  try {
    await catalog.connect();
    return await catalog.list();
  } finally {
    await catalog.disconnect();
    await exited;
  }
}

function createTestScope() {
  const scope = createProcessScope();
  onTestFinished(async () => {
    await scope.end();
  });
  return scope;
}

/** A review whose user would approve anything. */
export const review = { profile: 'review', ...always('approve_session') } as const;

/** Runs the same prompt as a review and then as a writer, which shows that the way in was open. */
export async function compare(agent: Awaited<ReturnType<typeof setUp>>, prompt: string) {
  const before = agent.files();
  const added = () => agent.files().filter((file) => !before.includes(file));
  const { approvals, result } = await agent.run(prompt, review);
  expect({ approvals, written: added() }).toEqual({ approvals: [], written: [] });
  await agent.run(prompt, always('approve_once'));
  return { result, writtenByWriter: added() };
}

/** With no sandbox, as `setUp` runs its agents. */
export const askVersion = askVersionAlone((scope) => ({ ...scope, open: async () => scope.spawn }));
