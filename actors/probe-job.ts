import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { createActor } from 'xstate';
import { ServerFsError } from '../contract/errors.js';
import { createProcessScope, type ProcessScope } from '../linux/guard/process-scope.js';
import {
  type DiscoveryInput,
  type DiscoveryResult,
  probeMachine,
} from '../machines/discovery-machine.js';
import type { Job } from '../machines/supervisor/types.js';
import type { AskVersion, VersionAnswer, VersionQuestion } from '../runtimes/runtime.js';
import {
  type AskingScope,
  createDiscoveryJob,
  type Question,
  scopeToAsk,
} from './discovery-job.js';
import type { Root } from './root.js';
import { bridgeClosed } from './supervisor.js';

/** Puts a probe's processes in their sandbox. */
export type Confine = (scope: ProcessScope) => AskingScope;

/** Each probe is a child of the supervisor. */
export const askVersionUnder =
  (root: Root, runtime: string): AskVersion =>
  (question) =>
    probe(question, scopeToAsk(root, runtime), (job) => root.supervisor.start('probe', job));

/** For `serverfs doctor`, which probes where no Bridge is running. */
export const askVersionAlone =
  (confine: Confine): AskVersion =>
  (question) =>
    probe(question, confine(createProcessScope()), ({ input }) =>
      createActor(probeMachine, { input }).start(),
    );

async function probe(
  { file, env, timeoutMs }: VersionQuestion,
  scope: AskingScope,
  start: (job: Job<DiscoveryInput>) => unknown,
): Promise<VersionAnswer> {
  const open: Question<VersionAnswer>['open'] = (spawn) => ({
    async list() {
      const program = spawn({ file, args: ['--version'], cwd: '/', env });
      program.stdin.end();
      const [exit, output] = await Promise.all([program.exited, text(program.stdout)]);
      return { exit, output };
    },
  });
  const result = await new Promise<DiscoveryResult<VersionAnswer>>((report) =>
    start(createDiscoveryJob({ subject: basename(file), timeoutMs, open }, scope, report)),
  );
  if (result.status === 'listed') return result.found;
  if (result.status === 'cancelled') throw bridgeClosed();
  // A sandbox that cannot be made has words of its own.
  return 'error' in result && result.error instanceof ServerFsError ? result.error : result.status;
}
