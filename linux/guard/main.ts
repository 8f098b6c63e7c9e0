// The guard: a process between the Bridge and one provider. It exits only after the provider's
// whole process tree has, even if the Bridge dies first.
// It also holds the descriptors that it was sent, which is how a lease lasts as long as the tree.
// It runs one program in its life, and may wait a while for the orders that name it.
import { spawn } from 'node:child_process';
import { chmodSync, chownSync, renameSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { messageOf, systemCodeOf } from '../../contract/errors.js';
import { CONTROL_FD, type MarkerFile, type Orders, type Report } from './orders.js';
import { adoptOrphans, endChildren, onReaped } from './subreaper.js';

const control = new Socket({ fd: CONTROL_FD, allowHalfOpen: true }).setEncoding('utf8');
let orders: Orders | undefined;
let report: Report | undefined;
let isEnding = false;

let received = '';
control.on('data', (text: string) => {
  received += text;
  if (received.endsWith('\n') && !isEnding) start(JSON.parse(received) as Orders);
});
control.on('end', end).on('error', end);
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, end);

try {
  adoptOrphans();
} catch (error) {
  endWithStartError(error);
}

function start(given: Orders): void {
  orders = given;
  const { file, args, cwd, env, joinsOutput } = given.command;
  try {
    if (given.marker) writeMarker(given.marker);
    const program = spawn(file, args, { cwd, env, stdio: [0, 1, joinsOutput ? 1 : 2] });
    program.on('error', endWithStartError);
    // Node and the reaper both wait for children, and either may be first to see this one go.
    program.on('exit', (code, signal) => endWith({ code, signal }));
    onReaped(program.pid, endWith);
  } catch (error) {
    endWithStartError(error);
  }
}

function endWithStartError(error: unknown): void {
  endWith({ code: null, signal: null, startError: systemCodeOf(error) ?? messageOf(error) });
}

function endWith(exit: Report): void {
  report ??= exit;
  end();
}

function end(): void {
  if (isEnding) return;
  isEnding = true;
  void endChildren().then(() => {
    orders?.command.removeIfEmpty?.forEach(removeIfEmpty);
    if (orders?.marker) rmSync(orders.marker.path, { force: true });
    const line = `${JSON.stringify(report ?? { code: null, signal: 'SIGTERM' })}\n`;
    control.write(line, () => process.exit(0));
  });
}

function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // `rmdir` refuses links and folders with content, so nobody's work can be lost.
  }
}

function writeMarker({ path, content, gid }: MarkerFile): void {
  const draft = `${path}.tmp`;
  writeFileSync(draft, content, { mode: 0o600 });
  if (gid !== undefined) {
    chownSync(draft, -1, gid);
    chmodSync(draft, 0o640);
  }
  renameSync(draft, path);
}
