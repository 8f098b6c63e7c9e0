import assert from 'node:assert/strict';
import { findSuspects } from '../../../leases/suspects.js';
import { onceFree } from '../checks.js';
import type { Fault } from '../faults.js';
import type { Site } from '../site.js';
import type { Trial } from '../trial.js';

type Answer = (request: { task_id: string; request_id: string }) => Promise<unknown>;

/** Answers the task's requests, by default with yes, until it ends. Enters it in the ledger. */
export async function followTask(site: Site, task_id: string, answer?: Answer) {
  const { call } = site.deployment.server;
  const approve: Answer = (request) =>
    call('respond_agent_approval', { ...request, decision: 'approve_once' });
  for (;;) {
    const view = await call('get_agent_task', { task_id, wait_seconds: 45 });
    if (view.completed_at) {
      if (!site.ledger.has(task_id)) site.ledger.set(task_id, view.status);
      return view;
    }
    if (!view.pending_request_id) continue;
    await (answer ?? approve)({ task_id, request_id: view.pending_request_id }).catch((error) => {
      // The agent has died since it asked.
      if (!String(error).includes('REQUEST_STALE')) throw error;
    });
  }
}

/** A task that no fault disturbs. It is a named command, since that costs less than an agent. */
export async function runCommand(site: Site, line: string) {
  const request = { workdir: 'app', name: 'sh', args: ['-c', line] };
  const { task_id } = await onceFree(() => site.deployment.server.call('run_command', request));
  const { status, error_message } = await followTask(site, task_id);
  assert.equal(status, 'succeeded', `an undisturbed task ended with: ${error_message}`);
  assertNoProcess(task_id);
  return task_id as string;
}

/** A step of a script that does not stop the model, but tells when it is reached. */
export function passing({ endpoint }: Site, onReached: () => void) {
  const gate = endpoint.gate();
  gate.release();
  void gate.reached.then(onReached);
  return gate.step;
}

const KILLED = [
  'failed AGENT_PROVIDER_DISCONNECTED',
  'interrupted AGENT_PROVIDER_DISCONNECTED',
  'failed COMMAND_FAILED',
];

/** How a task may end after each fault, if it does not succeed. */
const EXCUSES: Record<Fault, string[]> = {
  'kill Bridge': ['interrupted BRIDGE_RESTARTED'],
  'kill agent': KILLED,
  'kill guard': KILLED,
  'kill server': [],
  'fill state': [
    'interrupted BRIDGE_PROTOCOL_ERROR',
    'failed AGENT_RUNTIME_UNAVAILABLE',
    'failed COPY_FAILED',
    'failed AGENT_RESULT_STORAGE_ERROR',
    // In the sandbox, an agent keeps its own sessions on that disk.
    'failed AGENT_PROVIDER_DISCONNECTED',
    'failed AGENT_PROVIDER_ERROR',
  ],
  'fill workdir': [],
};

export function assertExcused({ scenario }: Trial, view: Record<string, string>) {
  const ending = `${view.status} ${view.error_code}`;
  const hadNoRoomToStart =
    scenario.fault === 'fill state' && /\(ENOSPC\)\. A disk .* is full/.test(view.error_message!);
  const isExcused = hadNoRoomToStart || EXCUSES[scenario.fault].includes(ending);
  assert(isExcused, `${ending}: ${view.error_message}`);
  assert.doesNotMatch(view.error_message!, /not installed/);
  return ending;
}

export const assertNoProcess = (taskId: string) =>
  assert.deepEqual(findSuspects(taskId, undefined), [], 'a process outlived its task');
