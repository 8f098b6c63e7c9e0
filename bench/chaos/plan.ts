import { TOPOLOGIES } from './deployment.js';
import type { Fault } from './faults.js';
import { commit } from './operations/commit.js';
import { edit } from './operations/edit.js';
import { migration } from './operations/migration.js';
import { revocation } from './operations/revocation.js';
import { approval, task } from './operations/task.js';
import { redo, undo } from './operations/undo.js';
import type { Random } from './random.js';
import type { SitePlan } from './site.js';
import type { Operation, Scenario } from './trial.js';

export const OPERATIONS: Record<string, Operation> = {
  task,
  approval,
  edit,
  commit,
  undo,
  redo,
  migration,
  revocation,
};

/** What can disturb each operation. */
const THREATS: Record<string, Fault[]> = {
  task: ['kill Bridge', 'kill agent', 'kill server', 'fill state', 'fill workdir'],
  approval: ['kill Bridge', 'kill agent', 'kill server', 'fill state'],
  edit: ['kill server', 'fill workdir'],
  commit: ['kill server'],
  undo: ['kill Bridge', 'kill server', 'fill workdir'],
  redo: ['kill Bridge', 'kill server', 'fill workdir'],
  migration: ['kill Bridge', 'fill state'],
  revocation: ['kill server', 'fill state'],
};

/** Claude Code is the slowest to start. `small` is the tests' own ACP agent. */
const RUNTIMES = ['claude', 'small', 'small', 'codex', 'codex', 'codex', 'codex'] as const;

export function planSite(random: Random, canMount: boolean): SitePlan {
  return {
    topology: random.pick(TOPOLOGIES),
    transport: random.pick(['stdio', 'http']),
    runtime: random.pick(RUNTIMES),
    tmpfs: random.oneIn(2) && canMount,
  };
}

export function planScenario(random: Random, { topology, transport, tmpfs }: SitePlan): Scenario {
  const pairs = Object.entries(THREATS).flatMap(([operation, faults]) =>
    faults.map((fault) => ({ operation, fault })),
  );
  const { operation, fault } = random.pick(
    pairs
      .filter(({ fault }) => tmpfs || !fault.startsWith('fill'))
      .filter(({ operation }) => transport === 'http' || operation !== 'revocation'),
  );
  const [moment, spanMs] = random.pick(Object.entries(OPERATIONS[operation]!.moments));
  return {
    operation,
    fault: topology === 'hosted' && fault === 'kill server' ? 'kill Bridge' : fault,
    moment,
    delayMs: random.below(spanMs),
  };
}
