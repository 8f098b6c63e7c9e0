import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import * as copyVisit from '../../../actors/copy-visit.js';
import { markedTaskIds } from '../../../leases/blocked.js';
import type { Path } from '../../../machines/paths/generate-paths.js';
import { MODELS } from '../../../machines/paths/models.js';
import {
  describeStatus,
  ENDINGS,
  expectedStatuses,
  isIsolated,
  maxRoundsOf,
} from '../../machines/expected-endings.js';
import { timeUntil } from '../../machines/replay.js';
import { isRunning } from '../../support/processes.js';
import { submission } from '../../support/puppet-bridge.js';
import { APPROVAL, createPuppetRuntime } from '../../support/puppet-runtime.js';
import { scratch } from '../../support/scratch.js';
import {
  distinctPaths,
  expectEnded,
  forEachPath,
  openPausedBridge,
  type PausedBridge,
  pauseSnapshots,
  QUESTION,
} from './paused-bridge.js';

const DELAYS = { requestExpiry: 5000, idleLimit: 7000, deadline: 1000 };
// Rounds start real programs, so test/actors/checks.test.ts has those.
const paths = distinctPaths(MODELS.task).filter((path) => maxRoundsOf(path) === 0);

test('on every path the real task stores what it should, and holds its lease to the end', async () => {
  const root = scratch();
  await forEachPath(paths, (path) => walk(root, path));
});

const isLaunched = (path: Path) => path.some(({ state }) => state.endsWith('launching'));
const oneForEachEnding = ENDINGS.filter((ending) => !/COPY|CHECK/.test(ending)).map(
  (ending) => paths.filter(isLaunched).find((path) => expectedStatuses(path).at(-1) === ending)!,
);

test('at every ending a real process is ended, and its marker is removed', async () => {
  const root = scratch();
  await forEachPath(oneForEachEnding, (path) => walk(root, path, { withProcess: true }));
});

async function walk(root: string, path: Path, { withProcess = false } = {}) {
  const task = await submitTask(root, path);
  const { paused, id, puppets, requests, snapshots } = task;
  const { store, settings } = paused;
  const copyId = isIsolated(path) ? id : undefined;
  const hasMarker = () => markedTaskIds(settings.stateDir).size > 0;
  const isFree = () => {
    if (!copyId) return paused.isFree('app');
    expect(paused.isFree('app'), 'an isolated task leaves the workdir free').toBe(true);
    return paused.isCopyFree(copyId);
  };
  const statuses = expectedStatuses(path);
  let pid: number | undefined;

  for (const [index, { event, state }] of path.entries()) {
    // With no session there is nothing to close, so the real task passes that state at once.
    if (!(path[index - 1]?.state === 'cleanup.closing' && !puppets[0]))
      await paused.play(event, task.send, DELAYS);
    if (state === 'cleanup.closing' && !puppets[0]) continue;

    const row = store.tasks.get(id);
    expect(isFree(), 'the lease is held until the task is done').toBe(state === 'done');
    expect(describeStatus(row.status, row.error_code), 'the stored status').toBe(statuses[index]);
    expect(row.state_path_json?.at(-1), 'the stored state').toBe(state);
    expect(row.pending_request_id !== null, 'a waiting task has a request').toBe(
      row.status.startsWith('waiting'),
    );
    expect(store.tasks.unsettled().length, 'a later Bridge would clean up until then').toBe(
      state === 'done' ? 0 : 1,
    );
    if (state === 'cleanup.closing') {
      expect(
        [...requests.values()].filter(({ reply }) => reply === 'none yet'),
        'the agent is not left waiting for an answer',
      ).toEqual([]);
    }
    // What an agent says after the ending must not be stored behind it.
    if (state === 'done') puppets[0]?.host.event('agent.message', { text: 'late' });

    if (withProcess && state.endsWith('launching')) {
      const args = ['-c', 'echo $$; exec /bin/sleep 600'];
      const { stdout } = puppets[0]!.host.spawn({ file: '/bin/sh', args, cwd: '/', env: {} });
      pid = Number(await once(stdout, 'data'));
      expect(hasMarker(), 'the guard marks the workdir').toBe(true);
    }
    if (pid && state === 'cleanup.killing') {
      await paused.swept();
      expect([isRunning(pid), hasMarker()], 'the process and its marker are gone').toEqual([
        false,
        false,
      ]);
    }
  }

  const hasWorked = path.some(({ state }) => state.includes('working'));
  const isKeptOut = path.some(({ state }) => state === 'cleanup.leaving');
  expect(snapshots, 'one snapshot on each side of the task').toEqual(
    isKeptOut ? [] : ['before', 'after'],
  );
  expect(task.sentToCopy, 'a copy that was entered is left').toEqual(
    copyId ? ['enter', 'leave'] : [],
  );
  expect(
    puppets.flatMap(({ messages }) => messages),
    'the agent got each message',
  ).toEqual(hasWorked ? task.messages : []);
  expect(
    store.tasks.get(id).warnings_json?.map(({ code }) => code) ?? [],
    'a message that was lost is reported',
  ).toEqual(hasWorked ? [] : task.messages.map(() => 'message_not_delivered'));
  for (const { reply, answer } of requests.values())
    expect(reply, 'the agent got the answer given, or a refusal').toEqual(answer);
  expectEnded(paused, id);
  await paused.stopAndCheck();
}

/** A task on the real Bridge, and the means to make its caller and its agent do what `path` says. */
async function submitTask(root: string, path: Path) {
  // The graph knows no time, so the deadline is put just where the path meets it.
  const timeoutMs = (timeUntil(path, 'deadline', DELAYS) ?? 3_600_000) + DELAYS.deadline;
  const { runtime, puppets } = createPuppetRuntime();
  const paused = openPausedBridge(root, {
    limits: {
      task_timeout_seconds: timeoutMs / 1000,
      interaction_timeout_seconds: DELAYS.requestExpiry / 1000,
    },
    runtime: {
      startSession: (...args) => ({
        ...runtime.startSession(...args),
        close: () => paused.steps.begin('closeProvider'),
      }),
    },
  });
  const { bridge, store, steps, services, settings, inBackground } = paused;
  Object.assign(settings.runtimes, { codex: { idleTimeoutMs: DELAYS.idleLimit } });
  vi.spyOn(services.advisor, 'createApprovalAdvisor').mockReturnValue((_, signal) =>
    steps.begin('advise', signal),
  );
  const snapshots = pauseSnapshots(paused, (moment) =>
    moment === 'before' ? 'snapshotBefore' : 'snapshotAfter',
  );
  const sentToCopy = pauseCopyVisit(paused);
  const { task_id } = await bridge.call('task.submit', submission({ isolated: isIsolated(path) }));

  const requests = new Map();
  const messages: string[] = [];
  const moves = {
    'provider.started': () => puppets[0]!.host.started({ sessionId: 'session' }),
    // Unless each sign of life sets the idle limit back, the task fails here.
    'provider.active'() {
      const { host } = puppets[0]!;
      for (const signOfLife of [() => host.heartbeat(), () => host.event('tool.started', {})]) {
        vi.advanceTimersByTime(DELAYS.idleLimit - 2);
        signOfLife();
      }
      vi.advanceTimersByTime(2);
    },
    'provider.completed': () => puppets[0]!.finish('Done.'),
    'provider.failed': () => puppets[0]!.fail(new Error('refused')),
    'provider.asked'({ request: { id, kind } }) {
      const { host } = puppets[0]!;
      const request = { withdrawal: new AbortController(), reply: 'none yet' as unknown };
      const { signal } = request.withdrawal;
      const reply =
        kind === 'approval'
          ? host.approve({ ...APPROVAL, title: id }, signal)
          : host.ask([{ ...QUESTION, prompt: id }], signal);
      void reply.then((value) => (request.reply = value));
      requests.set(id, request);
    },
    'provider.withdrew': ({ requestId }) => requests.get(requestId).withdrawal.abort(),
    answer({ requestId, resolution: { decision } }) {
      const shown = store.requests.find(store.tasks.get(task_id).pending_request_id!)!;
      // A caller knows no id for a request that is still in the queue.
      if (!JSON.stringify(shown.payload).includes(`:"${requestId}"`)) return;
      const target = { task_id, request_id: shown.request_id };
      const answers = [{ question_id: QUESTION.question_id, text: 'Blue' }];
      const answer = decision
        ? expect.objectContaining({ decision })
        : answers.map((one) => expect.objectContaining(one));
      Object.assign(requests.get(requestId), { answer });
      inBackground(
        decision
          ? bridge.call('task.approval.respond', { ...target, decision })
          : bridge.call('task.question.answer', { ...target, answers }),
      );
    },
    message() {
      messages.push('Go on.');
      inBackground(bridge.call('task.message.send', { task_id, message: 'Go on.' }));
    },
    cancel: () => inBackground(bridge.call('task.cancel', { task_id })),
  };

  const send = (event) => moves[event.type](event);
  return { paused, id: task_id, puppets, requests, messages, snapshots, sentToCopy, send };
}

/** Stands in for the copy's actor, which has paths of its own. Lists what the task sends it. */
function pauseCopyVisit({ steps, store, services }: PausedBridge) {
  const sent: string[] = [];
  vi.spyOn(services.sandboxes, 'assertReady').mockResolvedValue();
  vi.spyOn(copyVisit, 'visitCopy').mockImplementation((_root, _task, { copy_id }) => ({
    knock() {
      sent.push('enter');
      store.copies.update(copy_id, { state: 'ready' });
    },
    entered: () => steps.begin('enterCopy'),
    async leave() {
      if (sent.includes('leave')) return;
      sent.push('leave');
      await steps.begin('leaveCopy');
    },
    mounts: async () => undefined,
    endSetUp: async () => true,
  }));
  return sent;
}
