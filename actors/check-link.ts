import { endOf, runToEnd } from '../bridge/commands/run-to-end.js';
import { messageOf, ServerFsError } from '../contract/errors.js';
import { findCommand } from '../contract/policy.js';
import type { CheckRound } from '../contract/tasks.js';
import { describeWorkSoFar } from '../history/diff/measure.js';
import { TASK_VARIABLE } from '../leases/suspects.js';
import { FAULTS } from '../machines/task/faults.js';
import type { CheckEvent, TaskPorts } from '../machines/task/types.js';
import { describeExit } from '../runtimes/provider.js';
import { CHECK_PROGRAM, describeStartError } from '../runtimes/start-error.js';
import type { AcceptedTask } from './accepted-task.js';
import type { TaskParts } from './provider-link.js';
import type { Services } from './services.js';

/** Joins the owner's check to a task machine. */
export interface CheckLink extends Pick<TaskPorts, 'startCheck' | 'compareFiles'> {
  /** The prompt for the round after a check that failed. */
  feedback(): string | undefined;
  /** A check that is cut short after this has no verdict. */
  detach(): void;
}

const NO_WORK = JSON.stringify([]);
const AGENT_CHARACTERS = 12_000;
const VIEW_CHARACTERS = 2000;

export function linkCheck(
  { settings, history }: Services,
  { row, submission, workspace, cwd }: AcceptedTask,
  { scopes, journal, activity }: TaskParts,
): CheckLink {
  const id = row.task_id;
  const name = submission.check ?? '';
  const rounds: CheckRound[] = [];
  let report: ((event: CheckEvent) => void) | undefined;
  let feedback: string | undefined;
  /** `undefined` after a comparison has failed, so that the next one counts as a change. */
  let lastWork: string | undefined = NO_WORK;

  async function run(): Promise<CheckEvent | undefined> {
    const { words } = findCommand(workspace.workdir, name, []);
    const [file, ...args] = words;
    const scope = scopes.next({ name, words });
    const env = { ...settings.agentEnv, [TASK_VARIABLE]: id };
    activity.event('check.started', { command: name, round: rounds.length + 1 });
    const { exit, output } = await runToEnd({ file, args, cwd, env }, await scope.open());
    const isTreeGone = await scope.end();
    if (!report) return undefined;
    if (!isTreeGone) return { type: 'check.broke', fault: FAULTS.unproven };
    if (scope.breach) throw scope.breach;
    if (exit.startError) throw new Error(`${name} ${describeStartError(exit, CHECK_PROGRAM)}`);

    const passed = exit.code === 0;
    rounds.push({ passed, exit_code: exit.code });
    const shown = passed ? undefined : endOf(scopes.mask.prose(output), VIEW_CHARACTERS);
    journal.progress({ check_json: { name, passed, rounds, output: shown } });
    activity.event('check.completed', { command: name, exit_code: exit.code, output: shown });
    if (passed) return { type: 'check.passed' };

    const advice = scope.sandbox.explain(output);
    if (advice) activity.warn('outside_sandbox', advice);
    feedback =
      `Your work is not done: the owner's check "${name}" ${describeExit(exit)}. Mend the cause, ` +
      `and do not weaken the check or its tests. It runs again when you finish. Its output:\n\n${endOf(output, AGENT_CHARACTERS)}`;
    return { type: 'check.failed' };
  }

  function broke(error: unknown): CheckEvent {
    const code = error instanceof ServerFsError ? error.code : 'CHECK_FAILED';
    const message = `The check could not be run: ${scopes.mask.prose(messageOf(error))}`;
    return { type: 'check.broke', fault: { code, message } };
  }

  return {
    startCheck(listener) {
      report = listener;
      void run()
        .catch(broke)
        .then((event) => event && report?.(event));
    },
    async compareFiles(signal) {
      const earlier = lastWork;
      lastWork = undefined;
      lastWork = await describeWorkSoFar(history, workspace, id, signal);
      return lastWork !== earlier;
    },
    feedback: () => feedback,
    detach: () => void (report = undefined),
  };
}
