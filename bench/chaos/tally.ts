import type { Trial } from './trial.js';

interface Row {
  struck: number;
  /** What each fault left that landed while its operation was under way. */
  readonly outcomes: string[];
}

export function createTally(operations: readonly string[]) {
  const rows = new Map<string, Row>();
  const totals = { struck: 0, landed: 0, onClaude: 0, onAcp: 0, failed: 0 };
  const untouched = new Set(operations);
  return {
    totals,
    /** The operations in which no fault has landed yet. */
    untouched,
    count({ site, scenario: { operation, fault }, progress }: Trial, outcome: string) {
      const key = `${operation.padEnd(11)}${fault.padEnd(14)}`;
      const row = rows.get(key) ?? { struck: 0, outcomes: [] };
      rows.set(key, row);
      row.struck += 1;
      totals.struck += 1;
      if (!progress.hasLanded) return;
      row.outcomes.push(outcome);
      totals.landed += 1;
      untouched.delete(operation);
      if (!['task', 'approval', 'isolated', 'queue', 'rounds'].includes(operation)) return;
      if (site.runtime === 'claude') totals.onClaude += 1;
      if (site.runtime === 'small') totals.onAcp += 1;
    },
    print() {
      console.log('\nduring     fault         struck  landed  what those left');
      for (const key of [...rows.keys()].sort()) {
        const { struck, outcomes } = rows.get(key)!;
        const left = [...new Set(outcomes)]
          .sort()
          .map((outcome) => `${outcomes.filter((each) => each === outcome).length} ${outcome}`);
        const numbers = [struck, outcomes.length].map((count) => String(count).padStart(6));
        console.log(`${key}${[...numbers, left.join(', ')].join('  ')}`);
      }
      const { struck, landed, onClaude, onAcp, failed } = totals;
      console.log(
        `\n${landed} of ${struck} faults landed, ${onClaude} of them on Claude Code and ${onAcp} on the ACP agent, in ${Math.round(process.uptime())} s. Failures: ${failed}.`,
      );
    },
  };
}
