import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { createActor } from 'xstate';
import { createId } from '../bridge/tasks/ids.js';
import { createProcessScope } from '../linux/guard/process-scope.js';
import { type ProbeInput, type ProbeResult, probeMachine } from '../machines/probe-machine.js';
import type { Job } from '../machines/supervisor/types.js';
import type { AskVersion, VersionAnswer, VersionQuestion } from '../runtimes/runtime.js';
import { bridgeClosed, type Supervisor } from './supervisor.js';

/** Each probe is a child of `supervisor`. */
export const askVersionUnder = (supervisor: Supervisor): AskVersion =>
  askVersionWith((job) => supervisor.start('probe', job));

/** For `serverfs doctor`, which probes where no Bridge is running. */
export const askVersionAlone: AskVersion = askVersionWith(({ input }) =>
  createActor(probeMachine, { input }).start(),
);

/** Binds the probe machine's ports to one program. */
export function createProbeJob(
  { file, env, timeoutMs }: VersionQuestion,
  report: (answer: VersionAnswer | 'shutDown') => void,
): Job<ProbeInput> {
  const scope = createProcessScope();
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

function askVersionWith(start: (job: Job<ProbeInput>) => unknown): AskVersion {
  return (question) =>
    new Promise((resolve, reject) => {
      start(
        createProbeJob(question, (answer) =>
          answer === 'shutDown' ? reject(bridgeClosed()) : resolve(answer),
        ),
      );
    });
}
