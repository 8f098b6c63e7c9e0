import { TOPOLOGIES } from './deployment.js';
import { batch } from './operations/batch.js';
import { command } from './operations/command.js';
import { commit } from './operations/commit.js';
import { edit } from './operations/edit.js';
import { queue, rounds } from './operations/evening.js';
import { apply, discard, isolated, prepare } from './operations/isolation.js';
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
  queue,
  rounds,
  command,
  edit,
  batch,
  commit,
  undo,
  redo,
  prepare,
  isolated,
  apply,
  discard,
  migration,
  revocation,
};

/** Claude Code is the slowest to start. `small` is the tests' own ACP agent. */
const RUNTIMES = ['codex', 'codex', 'small', 'claude', 'codex', 'small', 'codex'] as const;

/** The lists' lengths have no common factor, so any 210 seeds in a row give every combination. */
export function planSite(seed: number, canMount: boolean): SitePlan {
  const inTurn = <T>(choices: readonly T[]) => choices[seed % choices.length]!;
  return {
    topology: inTurn(TOPOLOGIES),
    transport: inTurn(['stdio', 'http']),
    runtime: inTurn(RUNTIMES),
    tmpfs: inTurn([true, true, true, false, true]) && canMount,
  };
}

/** Each fault that the site allows, once during each operation that it can disturb. */
export function planScenarios(random: Random, { topology, transport, tmpfs }: SitePlan) {
  const scenarios = Object.entries(OPERATIONS).flatMap(([operation, { faults, moments }]) => {
    if (operation === 'revocation' && transport !== 'http') return [];
    const possible = faults
      .filter((fault) => tmpfs || !fault.startsWith('fill'))
      .map((fault) => (topology === 'hosted' && fault === 'kill server' ? 'kill Bridge' : fault));
    return [...new Set(possible)].map((fault): Scenario => {
      const [moment, spanMs] = random.pick(Object.entries(moments));
      return { operation, fault, moment, delayMs: random.below(spanMs) };
    });
  });
  return random.shuffle(scenarios);
}
