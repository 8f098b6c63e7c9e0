import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { createActor } from 'xstate';
import { createId } from '../bridge/tasks/ids.js';
import { ServerFsError } from '../contract/errors.js';
import { createProcessScope, type ProcessScope } from '../linux/guard/process-scope.js';
import { type ProbeInput, type ProbeResult, probeMachine } from '../machines/probe-machine.js';
import type { Job } from '../machines/supervisor/types.js';
import type { AskVersion, VersionAnswer, VersionQuestion } from '../runtimes/runtime.js';
import type { ConfinedScope } from '../sandbox/confined-scope.js';
import { confineWithoutWorkdir } from '../sandbox/without-workdir.js';
import type { Root } from './root.js';
import { bridgeClosed } from './supervisor.js';

/** Puts a probe's processes in their sandbox. */
export type Confine = (scope: ProcessScope) => Pick<ConfinedScope, 'open' | 'end'>;

/** Each probe is a child of the supervisor. */
export const askVersionUnder = (root: Root, runtime: string): AskVersion =>
  askVersionWith(
    () => confineWithoutWorkdir(root, createProcessScope(undefined, root.spareGuard.take), runtime),
    (job) => root.supervisor.start('probe', job),
  );

/** For `serverfs doctor`, which probes where no Bridge is running. */
export const askVersionAlone = (confine: Confine): AskVersion =>
  askVersionWith(
    () => confine(createProcessScope()),
    ({ input }) => createActor(probeMachine, { input }).start(),
  );

/** Binds the probe machine's ports to one program. */
function createProbeJob(
  { file, env, timeoutMs }: VersionQuestion,
  scope: ReturnType<Confine>,
  report: (answer: VersionAnswer | 'shutDown') => void,
): Job<ProbeInput> {
  const id = createId('prb');
  let answer: VersionAnswer = 'failed';

  async function askVersion(): Promise<void> {
    const spawn = await scope.open().catch((error: unknown) => {
      if (error instanceof ServerFsError) answer = error;
    });
    if (!spawn) return;
    const program = spawn({ file, args: ['--version'], cwd: '/', env });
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
  createScope: () => ReturnType<Confine>,
  start: (job: Job<ProbeInput>) => unknown,
): AskVersion {
  return (question) =>
    new Promise((resolve, reject) => {
      start(
        createProbeJob(question, createScope(), (answer) =>
          answer === 'shutDown' ? reject(bridgeClosed()) : resolve(answer),
        ),
      );
    });
}
