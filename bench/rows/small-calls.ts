import assert from 'node:assert/strict';
import { join } from 'node:path';
import { logLines, SMALL_TEXT } from '../fixtures.js';
import { alternate, timed } from '../measure.js';
import type { Row } from '../stage.js';
import { ratioLine } from '../table.js';
import { readSmallFile, statSmallFile } from '../work.js';

const ROUNDS = { warmUps: 300, rounds: 1000 };
const TARGET = { against: 'peer', atMost: 1 };

export const stat: Row = async (stage) => {
  const folder = stage.fixtures.small();
  const [ours, peer] = [await stage.serverFs(folder), await stage.peer(folder)];
  const times = await alternate(
    ROUNDS,
    statSmallFile(ours),
    timed(
      () => peer.call('get_file_info', { path: join(folder, 'small.txt') }),
      ({ content }) => assert.ok(content.startsWith(`size: ${SMALL_TEXT.length}\n`)),
    ),
  );
  return [ratioLine('Stat a file', times, TARGET)];
};

export const read: Row = async (stage) => {
  const folder = stage.fixtures.small();
  const [ours, peer] = [await stage.serverFs(folder), await stage.peer(folder)];
  const times = await alternate(
    ROUNDS,
    readSmallFile(ours),
    timed(
      () => peer.call('read_text_file', { path: join(folder, 'small.txt') }),
      ({ content }) => assert.equal(content, SMALL_TEXT),
    ),
  );
  return [ratioLine('Read a 4 KB file', times, TARGET)];
};

export const tail: Row = async (stage) => {
  const { folder, lines } = stage.fixtures.log(200);
  const [ours, peer] = [await stage.serverFs(folder), await stage.peer(folder)];
  const expected = logLines(lines - 99, 100);
  const times = await alternate(
    ROUNDS,
    timed(
      () => ours.call('read_text_file', { workdir: 'work', path: 'server.log', tail_lines: 100 }),
      ({ content }) => assert.equal(content, expected),
    ),
    timed(
      () => peer.call('read_text_file', { path: join(folder, 'server.log'), tail: 100 }),
      // The peer counts the nothing after the last line break as a line.
      ({ content }) => assert.equal(content, expected.slice(expected.indexOf('\n') + 1)),
    ),
  );
  return [ratioLine('Last 100 lines of a 200 MB log', times, TARGET)];
};
