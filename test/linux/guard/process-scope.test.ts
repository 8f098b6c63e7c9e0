import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { acquireLease } from '../../../leases/lease.js';
import { prepareMarkers } from '../../../leases/marker.js';
import { createProcessScope, type ProcessScope } from '../../../linux/guard/process-scope.js';
import { isRunning, untilGone } from '../../support/processes.js';
import { scratch } from '../../support/scratch.js';

function run(scope: ProcessScope, script: string) {
  onTestFinished(async () => {
    await scope.end();
  });
  const env = { PATH: '/usr/bin:/bin' };
  return scope.spawn({ file: '/bin/sh', args: ['-c', script], cwd: '/', env });
}

async function readPids({ stdout }) {
  const [line] = await once(stdout, 'data');
  return String(line).trim().split(' ').map(Number);
}

function leasedScope() {
  const [stateDir, root] = [scratch(), scratch()];
  prepareMarkers(stateDir);
  const takeLease = () => acquireLease(stateDir, { alias: 'work', root });
  const lease = takeLease();
  const toHold = lease.forGuard({ task_id: 'agt_1', runtime: 'codex' }, '');
  return { takeLease, lease, marker: toHold.marker, scope: createProcessScope(toHold) };
}

test('the program gets its input and only its own environment, and its exit is reported', async () => {
  const program = run(createProcessScope(), 'cat; env | grep -v ^PWD=; echo oops >&2; exit 3');
  program.stdin.end('hello\n');
  expect(await text(program.stdout)).toBe('hello\nPATH=/usr/bin:/bin\n');
  expect(await program.exited).toEqual({ code: 3, signal: null, stderr: 'oops\n' });
});

test('a program that does not exist is reported, and leaves no marker', async () => {
  const { scope, marker, lease } = leasedScope();
  const program = scope.spawn({ file: '/no/such/program', args: [], cwd: '/', env: {} });
  expect(await program.exited).toMatchObject({ startError: 'ENOENT' });
  expect(await scope.end()).toBe(true);
  expect(existsSync(marker.path)).toBe(false);
  lease.release();
});

test('what a program leaves behind in another session ends with it', async () => {
  const program = run(createProcessScope(), 'setsid sleep 600 & echo $!; read _');
  const [orphan] = await readPids(program);
  expect(isRunning(orphan!)).toBe(true);
  program.stdin.end('\n');
  await program.exited;
  expect(isRunning(orphan!)).toBe(false);
});

test('an orphan that ends by itself is reaped while the program runs', async () => {
  const script = 'pid=$(sleep 0 & echo $!); while kill -0 $pid; do sleep 0.01; done';
  expect(await run(createProcessScope(), script).exited).toMatchObject({ code: 0 });
});

test('a tree that ignores SIGTERM is killed', async () => {
  const scope = createProcessScope();
  const program = run(scope, 'trap "" TERM; setsid sleep 600 & echo $$ $!; wait');
  const pids = await readPids(program);
  expect(await scope.end()).toBe(true);
  expect(pids.filter(isRunning)).toEqual([]);
  expect(await program.exited).toMatchObject({ signal: 'SIGKILL' });
});

test('the guard keeps the lease and the marker until the tree is gone, and the program has neither', async () => {
  const { scope, lease, takeLease, marker } = leasedScope();
  const [shell] = await readPids(run(scope, 'echo $$; read _'));
  lease.release();
  expect(() => takeLease()).toThrow(/is changing work/);
  expect(readFileSync(marker.path, 'utf8')).toBe(marker.content);
  expect(statSync(marker.path).mode & 0o777).toBe(0o600);
  expect([3, 4].filter((fd) => existsSync(`/proc/${shell}/fd/${fd}`))).toEqual([]);

  await scope.end();
  takeLease().release();
});

test('a killed guard gives no proof, and its marker keeps the workdir blocked', async () => {
  const { scope, lease, takeLease } = leasedScope();
  const [guard, shell] = await readPids(run(scope, 'echo $PPID $$; read _'));
  process.kill(guard!, 'SIGKILL');
  expect(await scope.end()).toBe(false);
  await untilGone([shell!]);
  lease.release();
  expect(() => takeLease()).toThrow(/serverfs recover work/);
});

test('a scope that has ended starts nothing', async () => {
  const scope = createProcessScope();
  expect(await scope.end()).toBe(true);
  expect(() => run(scope, 'true')).toThrow(/has ended/);
});
