import { join } from 'node:path';
import { type EditScope, isAcceptedEdit } from '../bridge/tasks/accept-edits.js';
import type { Activity } from '../bridge/tasks/activity.js';
import type { Journal } from '../bridge/tasks/journal.js';
import { createOpenRequests, type OpenRequests } from '../bridge/tasks/open-requests.js';
import type { Payload } from '../bridge/tasks/payload.js';
import { abridge } from '../bridge/tasks/text.js';
import { answerUnattended, decideUnattended, staysInside } from '../bridge/tasks/unattended.js';
import type { Environment } from '../contract/environment.js';
import { messageOf, ServerFsError } from '../contract/errors.js';
import type { Fault } from '../contract/outcome.js';
import type { TokenUsage } from '../contract/tasks.js';
import { TASK_VARIABLE } from '../leases/suspects.js';
import type { Command } from '../linux/guard/guarded-process.js';
import type { ProviderEvent } from '../machines/task/types.js';
import type { Session, SessionHost, SessionTask } from '../runtimes/runtime.js';
import type { AcceptedTask } from './accepted-task.js';
import type { Services } from './services.js';
import type { TaskScopes } from './task-scopes.js';

/** Joins a runtime's session to a task machine: what the one reports, the other gets as events. */
export interface ProviderLink {
  readonly requests: OpenRequests;
  readonly launch: (report: (event: ProviderEvent) => void) => void;
  readonly steer: (text: string) => Promise<void>;
  readonly deliverHeld: (texts: readonly string[]) => Promise<void>;
  /** Safe to call twice. */
  readonly close: () => Promise<void>;
  /** From now on the machine hears nothing, and the provider's requests are refused. */
  readonly detach: () => void;
}

/** What the rounds of one task share. */
export interface TaskParts {
  readonly scopes: TaskScopes;
  readonly journal: Journal;
  readonly activity: Activity;
}

const ERROR_MESSAGE_BYTES = 4096;

export function linkProvider(
  { settings, store, results, runtimes }: Services,
  task: AcceptedTask,
  { scopes, journal, activity }: TaskParts,
  round: Pick<SessionTask, 'prompt' | 'resumeSessionId'>,
): ProviderLink {
  const { row, submission, workspace, cwd } = task;
  const { task_id: id } = row;
  const { mask } = scopes;
  const runtime = settings.runtimes[row.runtime];
  const scope = scopes.next(
    runtime ? { runtime, resumeSessionId: round.resumeSessionId } : (task.command ?? { words: [] }),
  );
  let report: ((event: ProviderEvent) => void) | undefined;
  let session: Session | undefined;
  let closing: Promise<void> | undefined;

  // The machine ignores a second start, and must not miss the first.
  const reportStarted = (): void => report?.({ type: 'provider.started' });
  const hasIdleLimit = runtime?.idleTimeoutMs !== undefined;
  // This only restarts the idle limit, and a transition is a third of what an event costs.
  function reportActive(): void {
    if (hasIdleLimit) report?.({ type: 'provider.active' });
  }
  const toFault = (error: unknown): Fault => ({
    code: error instanceof ServerFsError ? error.code : 'AGENT_PROVIDER_ERROR',
    message: abridge(mask.prose(messageOf(error)), ERROR_MESSAGE_BYTES),
  });

  const requests = createOpenRequests({
    mask,
    maxBytes: settings.limits.max_interaction_bytes,
    onAsked(request) {
      reportStarted();
      report?.({ type: 'provider.asked', request: { id: request.id, kind: request.kind } });
    },
    onWithdrawn: (requestId) => report?.({ type: 'provider.withdrew', requestId }),
    onRefused: (kind, reason) => activity.event('interaction.refused', { kind, reason }),
  });

  /** A runtime knows only the folders of the PATH that no task can write. Its work needs them all. */
  function environmentOf({ env }: Command): Environment {
    const folders = [settings.agentEnv.PATH, env.PATH].flatMap((path) => path?.split(':') ?? []);
    const PATH = [...new Set(folders)].join(':') || undefined;
    return { ...env, PATH, [TASK_VARIABLE]: id };
  }

  function explain(output: string): void {
    const advice = scope.sandbox.explain(output);
    if (advice) activity.warn('outside_sandbox', advice);
  }

  /** Notes that a request was answered with nobody asked. */
  function noteAnswered(type: string, payload: Payload): void {
    activity.event(type, payload);
    reportActive();
  }

  const approve: SessionHost['approve'] = async (approval, withdrawn) => {
    if (report && submission.unattended) {
      const servers = scope.sandbox.inside?.mcpServers ?? [];
      const isInside = staysInside(approval, servers, runtimes.get(row.runtime)?.hidesMcpCalls);
      const resolution = decideUnattended(approval, isInside);
      const { title, command_display: command } = approval;
      if (!isInside) activity.warn('denied_unattended', `It may act outside the sandbox: ${title}`);
      noteAnswered('approval.unattended', { decision: resolution.decision, title, command });
      return resolution;
    }
    const isAccepted =
      submission.accept_edits && isAcceptedEdit(approval, editScopeOf(task, settings));
    if (!report || !isAccepted) return requests.approve(approval, withdrawn);
    const files = approval.file_changes?.map(({ path }) => ({ path }));
    noteAnswered('approval.accepted_edit', { files });
    return { decision: 'approve_once', granted_permission_ids: [] };
  };

  const ask: SessionHost['ask'] = async (questions, withdrawn) => {
    if (!report || !submission.unattended) return requests.ask(questions, withdrawn);
    noteAnswered('question.unattended', { text: questions.map(({ prompt }) => prompt).join('\n') });
    return answerUnattended(questions);
  };

  async function steer(text: string): Promise<void> {
    if (!report || !session)
      throw new ServerFsError('AGENT_TASK_NOT_ACTIVE', 'the task ended first.');
    await session.steer(text).catch((error: unknown) => {
      const { code, message } = toFault(error);
      throw new ServerFsError(code, message);
    });
    activity.event('user.message', { bytes: Buffer.byteLength(text) });
  }

  async function run(): Promise<void> {
    const spawn = await scope.open();
    const { sandbox } = scope;
    if (!report) return;
    const earlierUsage = store.tasks.get(id).usage_json;
    session = task.startSession(
      {
        ...round,
        cwd,
        cwdOnHost: join(workspace.root, row.relative_cwd),
        profile: submission.profile,
        model: submission.model ?? undefined,
        effort: submission.effort ?? undefined,
        sandbox: sandbox.inside,
      },
      {
        complained: explain,
        spawn: (command) => spawn({ ...command, env: environmentOf(command) }),
        started({ sessionId }) {
          if (sessionId) {
            journal.progress({ native_session_id: sessionId });
            journal.note(() => sandbox.recordSession(sessionId));
          }
          reportStarted();
        },
        event(type, payload) {
          activity.event(type, payload);
          if (typeof payload.output === 'string' && payload.exit_code !== 0)
            explain(payload.output);
          reportActive();
        },
        warn: (code, message) => activity.warn(code, message),
        heartbeat() {
          activity.heartbeat();
          reportActive();
        },
        draft: (text) => activity.draft(text),
        usage: (totals) => activity.usage(addUsage(earlierUsage, totals)),
        approve,
        ask,
      },
    );
    const answer = await session.result;
    if (!report) return;
    reportStarted();
    // These are its last words if its check then fails.
    if (answer) activity.draft(answer);
    const result = await results.keep(id, mask.prose(answer));
    report?.({ type: 'provider.completed', result });
  }

  return {
    requests,
    launch(listener) {
      report = listener;
      run().catch((error: unknown) => {
        explain(messageOf(error));
        report?.({ type: 'provider.failed', fault: toFault(scope.breach ?? error) });
      });
    },
    steer,
    async deliverHeld(texts) {
      // A session may report its start before `startSession` has returned it.
      if (report) await Promise.resolve();
      for (const text of texts) {
        await steer(text).catch((error: unknown) => {
          const message = `A queued message never reached the agent: ${messageOf(error)}`;
          journal.warn({ code: 'message_not_delivered', message });
        });
      }
    },
    close: async () => (closing ??= session?.close()),
    detach() {
      report = undefined;
      requests.close();
    },
  };
}

const editScopeOf = (task: AcceptedTask, { runtimes }: Services['settings']): EditScope => ({
  folder: { ...task.workspace, root: task.root },
  copyRoot: task.copy && task.workspace.root,
  cwd: task.cwd,
  filters: task.submission.filters,
  runtimes: Object.values(runtimes).map(({ definition }) => definition),
});

/** A session counts only its own round. */
const addUsage = (earlier: TokenUsage | null, round: TokenUsage): TokenUsage => ({
  input_tokens: round.input_tokens + (earlier?.input_tokens ?? 0),
  cached_input_tokens: round.cached_input_tokens + (earlier?.cached_input_tokens ?? 0),
  output_tokens: round.output_tokens + (earlier?.output_tokens ?? 0),
});
