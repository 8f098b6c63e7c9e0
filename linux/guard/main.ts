// The guard: a process between the Bridge and one provider. It exits only after the provider's
// whole process tree has, even if the Bridge dies first.
// It also holds the descriptors that it was sent, which is how a lease lasts as long as the tree.
// It runs one program in its life, and may wait a while for the orders that name it.

import { rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { messageOf, systemCodeOf } from '../../contract/errors.js';
import { keepFilesFromChildren } from '../inherited-files.js';
import { writeWholeSync } from '../write-whole.js';
import { isSealed } from './guarded-process.js';
import { CONTROL_FD, type Orders, type Report, type Started } from './orders.js';
import { removeIfEmpty } from './remove-if-empty.js';
import { startProgram } from './start-program.js';
import { adoptOrphans, endChildren, onReaped, trySignal } from './subreaper.js';

const control = new Socket({ fd: CONTROL_FD, allowHalfOpen: true }).setEncoding('utf8');
let orders: Orders | undefined;
let report: Report | undefined;
let leader: number | undefined;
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
  keepFilesFromChildren();
} catch (error) {
  endWithStartError(error);
}

function start(given: Orders): void {
  orders = given;
  try {
    if (given.marker) writeWholeSync(given.marker.path, given.marker.content, { flush: 'nothing' });
    const { child, started } = startProgram(given.command);
    const onExit = (exit: Report): void =>
      void started.then((start) => 'leader' in start && endWith(exit));
    // Node and the reaper both wait for children, and either may be first to see this one go.
    child.on('exit', (code, signal) => onExit({ code, signal })).on('error', () => {});
    onReaped(child.pid, onExit);
    void started.then((start) => {
      if ('startError' in start) return endWith({ code: null, signal: null, ...start });
      leader = start.leader;
      if (!isEnding) control.write(`${JSON.stringify(start satisfies Started)}\n`);
    });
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
  void endTree().then(() => {
    removeIfEmpty(orders?.command.removeIfEmpty);
    if (orders?.marker) rmSync(orders.marker.path, { force: true });
    const line = `${JSON.stringify(report ?? { code: null, signal: 'SIGTERM' })}\n`;
    control.write(line, () => process.exit(0));
  });
}

function endTree(): Promise<void> {
  if (!orders || !isSealed(orders.command)) return endChildren('ask');
  if (leader === undefined) return endChildren('kill');
  // SIGTERM to bubblewrap would kill all at once, so only the program is asked.
  if (!report) trySignal(-leader, 'SIGTERM');
  return endChildren('wait');
}
