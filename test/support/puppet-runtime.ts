import { EventEmitter, once } from 'node:events';
import type { Approval } from '../../contract/requests.js';
import type { RuntimeName } from '../../contract/runtimes.js';
import type { Runtime, SessionHost, SessionTask } from '../../runtimes/runtime.js';

export const APPROVAL: Approval = {
  category: 'command',
  title: 'Run a command',
  command_display: 'make test',
  available_decisions: ['approve_once', 'deny', 'cancel_task'],
};

export const CAPABILITIES = {
  persistent_session: true,
  live_steer: true,
  interactive_approval: true,
  interactive_question: true,
  in_flight_recovery: 'session-resume',
  model_override: true,
};

export interface Puppet {
  readonly task: SessionTask;
  readonly host: SessionHost;
  readonly messages: string[];
  isClosed: boolean;
  finish(answer: string): void;
  fail(error: Error): void;
}

/**
 * A runtime whose every move the test makes, for rules that no real provider can be made to
 * exercise on demand. It starts no process unless the test calls `host.spawn`.
 */
export function createPuppetRuntime(name: RuntimeName = 'codex', overrides: Partial<Runtime> = {}) {
  const puppets: Puppet[] = [];
  const changes = new EventEmitter();
  const runtime: Runtime = {
    name,
    capabilities: CAPABILITIES,
    probe: async () => ({ available: true, version: '1.2.3' }),
    discovery: { scope: 'unsupported', source: name },
    startSession(task, host) {
      const result = new Promise<string>((finish, fail) => {
        puppets.push({ task, host, finish, fail, messages: [], isClosed: false });
      });
      const puppet = puppets.at(-1)!;
      changes.emit('session');
      return {
        result,
        steer: async (message) => void puppet.messages.push(message),
        close: async () => void (puppet.isClosed = true),
      };
    },
    ...overrides,
  };
  return {
    runtime,
    puppets,
    async nth(index: number) {
      while (!puppets[index]) await once(changes, 'session');
      return puppets[index];
    },
  };
}
