// `npm run bench [ROW...]` prints a Markdown table. bench/README.md explains each row.

import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Argument, program } from 'commander';
import { stopSignal } from '../cli/stop-signal.js';
import { createFixtures } from './fixtures.js';
import { describeMachine } from './machine.js';
import { mode, stopping } from './measure.js';
import { discovery, queue, submit } from './rows/agents.js';
import { calls } from './rows/calls.js';
import { command, edit } from './rows/changes.js';
import { copy } from './rows/copy.js';
import { documents, image } from './rows/documents.js';
import { gitTools } from './rows/git.js';
import { largerFile, moreEvents, moreFiles } from './rows/growth.js';
import { history } from './rows/history.js';
import { http } from './rows/http.js';
import { find, search } from './rows/large-tree.js';
import { read, stat, tail } from './rows/small-calls.js';
import { largeSnapshot, snapshot } from './rows/snapshots.js';
import { memory, start } from './rows/start-up.js';
import { toolList } from './rows/tool-list.js';
import { diffPages, undo } from './rows/undo.js';
import { createStage, type Row } from './stage.js';
import { formatLine, HEADER } from './table.js';

const ROWS: Record<string, Row> = {
  'tool-list': toolList,
  stat,
  read,
  tail,
  start,
  memory,
  find,
  search,
  http,
  documents,
  image,
  submit,
  discovery,
  queue,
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
  calls,
};

/** These take minutes on a disk, and run only when they are named. */
const LONG_ROWS: Record<string, Row> = { 'large-snapshot': largeSnapshot };
const ALL_ROWS = { ...ROWS, ...LONG_ROWS };

program
  .name('npm run bench --')
  .addArgument(
    new Argument('[row...]', 'the rows to run; all but large-snapshot by default').choices(
      Object.keys(ALL_ROWS),
    ),
  )
  .option('--once', 'one round of each row, to see that it works')
  .parse();
mode.once = program.opts().once === true;

// Many systems keep /tmp in memory, where a sync costs nothing.
const root = realpathSync(mkdtempSync(join(process.env.TMPDIR ?? '/var/tmp', 'serverfs-bench-')));
process.on('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
void stopSignal().then((signal) => stopping.abort(new Error(`Stopped by ${signal}.`)));

const fixtures = createFixtures(root);
console.log(`${describeMachine(root)}\n\n${HEADER}`);
for (const name of program.args.length > 0 ? program.args : Object.keys(ROWS)) {
  const started = performance.now();
  const stage = await createStage(fixtures);
  try {
    for (const line of await ALL_ROWS[name]!(stage)) console.log(formatLine(name, line));
  } catch (error) {
    stopping.signal.throwIfAborted();
    console.error(`The row ${name} failed:`, error);
    process.exitCode = 1;
  } finally {
    await stage.close();
    console.error(`${name} took ${Math.round((performance.now() - started) / 1000)} s.`);
  }
}
