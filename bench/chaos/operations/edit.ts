import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Operation, Trial } from '../trial.js';

const FILES = ['a.txt', 'b.txt', 'c.txt'];
const WRITES_AFTER_FAULT = 3;

/** Large, with its version at both ends, so that a torn file would be no version at all. */
const contentOf = (version: number) =>
  `<${version}>\n${'some text\n'.repeat(40_000)}<${version}>\n`;

/** Several clients edit a file each, over and over, and make a numbered copy of each version. */
export const edit: Operation = {
  faults: ['kill server', 'fill workdir', 'fill state'],
  moments: { sent: 30, acknowledged: 150 },
  async run(trial) {
    const { workdir, deployment } = trial.site;
    const writers = FILES.map((path) => createWriter(trial, path));
    await trial.disturb(() => {
      const writing = writers.map(({ write }) => write());
      return Promise.all(writing).finally(() => Promise.allSettled(writing));
    });
    for (const { check } of writers) check();

    await deployment.server.call('create_text_file', { workdir: 'app', path: 'next', content: '' });
    const temps = readdirSync(workdir).filter(
      (name) => name.startsWith('.') && statSync(join(workdir, name)).size > 0,
    );
    assert.deepEqual(temps, [], 'a temporary file outlived the next write');
    return writers.some(({ state }) => state.refusal) ? 'refused' : 'whole';
  },
};

function createWriter({ site, progress, reach }: Trial, path: string) {
  const { raw, call } = site.deployment.server;
  const read = (name: string) => readFileSync(join(site.workdir, name), 'utf8');
  const state = { version: 0, copies: 0, refusal: '' };
  writeFileSync(join(site.workdir, path), contentOf(0));

  /** `undefined` if the server refused. Throws if it never answered. */
  async function attempt(tool: string, args: object) {
    reach('sent');
    const { isError, text, structuredContent } = await raw(tool, { workdir: 'app', ...args });
    if (isError) state.refusal = text;
    return isError ? undefined : (structuredContent as { revision: string });
  }

  return {
    state,
    async write() {
      let { revision } = await call('stat_file', { workdir: 'app', path });
      for (let left = WRITES_AFTER_FAULT; left > 0; left -= Number(progress.hasStruck)) {
        const [old_text, new_text] = [`<${state.version}>`, `<${state.version + 1}>`];
        const edits = [{ old_text, new_text, expected_count: 2 }];
        const edited = await attempt('edit_text_file', {
          path,
          edits,
          expected_revision: revision,
        });
        if (!edited) return;
        revision = edited.revision;
        state.version += 1;
        reach('acknowledged');
        const copy = { path: `${path}.${state.version}`, content: contentOf(state.version) };
        if (!(await attempt('create_text_file', copy))) return;
        state.copies += 1;
      }
    },
    check() {
      const { version, copies, refusal } = state;
      if (refusal) assert.match(refusal, /the disk is full/);
      // A write that got no reply may have happened. One that was refused has not.
      const doubt = refusal ? 0 : 1;
      const isExpected = [version, version + doubt].map(contentOf).includes(read(path));
      assert(isExpected, `${path} is torn, or is not at version ${version}`);

      const found = readdirSync(site.workdir).filter((name) => name.startsWith(`${path}.`));
      assert(
        [copies, copies + doubt].includes(found.length),
        `${found.length} of ${copies} copies`,
      );
      for (let copy = 1; copy <= found.length; copy++) {
        assert(read(`${path}.${copy}`) === contentOf(copy), `${path}.${copy} is torn`);
      }
    },
  };
}
