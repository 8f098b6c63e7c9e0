import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { createActor } from 'xstate';
import { createId } from '../bridge/tasks/ids.js';
import { createProcessScope } from '../linux/guard/process-scope.js';
import { startGuard, type WaitingGuard } from '../linux/guard/start-guard.js';
import { type ProbeInput, type ProbeResult, probeMachine } from '../machines/probe-machine.js';
import type { Job } from '../machines/supervisor/types.js';
import type { AskVersion, VersionAnswer, VersionQuestion } from '../runtimes/runtime.js';
import type { Root } from './root.js';
import { bridgeClosed } from './supervisor.js';

/** Each probe is a child of the supervisor. */
export const askVersionUnder = ({ supervisor, spareGuard }: Root): AskVersion =>
  askVersionWith(spareGuard.take, (job) => supervisor.start('probe', job));

/** For `serverfs doctor`, which probes where no Bridge is running. */
export const askVersionAlone: AskVersion = askVersionWith(startGuard, ({ input }) =>
  createActor(probeMachine, { input }).start(),
);

/** Binds the probe machine's ports to one program. */
function createProbeJob(
  { file, env, timeoutMs }: VersionQuestion,
  takeGuard: () => WaitingGuard,
  report: (answer: VersionAnswer | 'shutDown') => void,
): Job<ProbeInput> {
  const scope = createProcessScope(undefined, takeGuard);
  const id = createId('prb');
  let answer: VersionAnswer = 'failed';

  async function askVersion(): Promise<void> {
    const program = scope.spawn({ file, args: ['--version'], cwd: '/', env });
    program.stdin.end();
    const [exit, output] = await Promise.all([program.exited, text(program.stdout)]);
    answer = { exit, output };
  }

  const endProcesses = (): Promise<boolean> => scope.end();
  const end = (result: ProbeResult): void => report(result === 'answered' ? answer : result);
  const ports = { askVersion, endProcesses, report: end };
  return {
    id,
    input: { id, subject: basename(file), timeoutMs, ports },
    recovery: { endProcesses, record: () => end('failed') },
  };
}

function askVersionWith(
  takeGuard: () => WaitingGuard,
  start: (job: Job<ProbeInput>) => unknown,
): AskVersion {
  return (question) =>
    new Promise((resolve, reject) => {
      start(
        createProbeJob(question, takeGuard, (answer) =>
          answer === 'shutDown' ? reject(bridgeClosed()) : resolve(answer),
        ),
      );
    });
}
