// `npm run bench [ROW...]` prints a Markdown table. bench/README.md explains each row.

import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument, program } from 'commander';
import { stopSignal } from '../cli/stop-signal.js';
import { createFixtures } from './fixtures.js';
import { describeMachine } from './machine.js';
import { stopping } from './measure.js';
import { discovery, submit } from './rows/agents.js';
import { busy } from './rows/busy.js';
import { calls } from './rows/calls.js';
import { command, edit } from './rows/changes.js';
import { copy } from './rows/copy.js';
import { documents } from './rows/documents.js';
import { gitTools } from './rows/git.js';
import { largerFile, moreEvents, moreFiles } from './rows/growth.js';
import { history } from './rows/history.js';
import { find, search } from './rows/large-tree.js';
import { read, stat, tail } from './rows/small-calls.js';
import { largeSnapshot, snapshot } from './rows/snapshots.js';
import { memory, start } from './rows/start-up.js';
import { diffPages, undo } from './rows/undo.js';
import { createStage, type Row } from './stage.js';
import { formatLine, HEADER } from './table.js';

const ROWS: Record<string, Row> = {
  stat,
  read,
  tail,
  start,
  memory,
  find,
  search,
  documents,
  submit,
  discovery,
  edit,
  command,
  snapshot,
  undo,
  copy,
  'diff-pages': diffPages,
  git: gitTools,
  history,
  'more-files': moreFiles,
  'larger-file': largerFile,
  'more-events': moreEvents,
  busy,
  calls,
  // Last, since it leaves the disk the most to do.
  'large-snapshot': largeSnapshot,
};

program
  .name('npm run bench --')
  .addArgument(
    new Argument('[row...]', 'the rows to run; all by default').choices(Object.keys(ROWS)),
  )
  .parse();

const root = realpathSync(mkdtempSync(join(tmpdir(), 'serverfs-bench-')));
process.on('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
void stopSignal().then((signal) => stopping.abort(new Error(`Stopped by ${signal}.`)));

const fixtures = createFixtures(root);
console.log(`${describeMachine()}\n\n${HEADER}`);
for (const name of program.args.length > 0 ? program.args : Object.keys(ROWS)) {
  const stage = await createStage(fixtures);
  try {
    for (const line of await ROWS[name]!(stage)) console.log(formatLine(name, line));
  } catch (error) {
    stopping.signal.throwIfAborted();
    console.error(`The row ${name} failed:`, error);
    process.exitCode = 1;
  } finally {
    await stage.close();
  }
}
