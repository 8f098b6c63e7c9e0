import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { revisionOf } from '../../../files/revision.js';
import { deleteDirectory } from '../../../files/write/directories.js';
import { createFile, replaceFile } from '../../../files/write/files.js';
import type { Folder } from '../../../settings/settings.js';
import { memoryLog } from '../../support/memory-log.js';
import { scratch } from '../../support/scratch.js';
import { workdirAt } from '../../support/served-workdir.js';

const log = memoryLog();
const bytes = Buffer.from('new');

const revisionAt = (folder: Folder, path: string) =>
  revisionOf(statSync(join(folder.root, path), { bigint: true }));

test('a change applies the path rules itself, whoever asks for it', async () => {
  const folder = workdirAt(scratch());
  const create = (path: string) => createFile(folder, path, bytes, log);
  await expect(create('a/../../x')).rejects.toMatchObject({ code: 'PATH_OUTSIDE_WORKDIR' });
  await expect(create('a.pem')).rejects.toMatchObject({ code: 'DENIED_PATH' });
});

test('what somebody else writes during a change is never overwritten', async () => {
  const folder = workdirAt(scratch({ a: 'old' }));
  const revision = revisionAt(folder, 'a');
  const intrude = (name: string) => writeFileSync(join(folder.root, name), 'theirs');

  const replacing = replaceFile(folder, { path: 'a', bytes, revision }, log, async () =>
    intrude('a'),
  );
  await expect(replacing).rejects.toMatchObject({ code: 'REVISION_CONFLICT' });

  async function* content() {
    intrude('b');
    yield bytes;
  }
  await expect(createFile(folder, 'b', content(), log)).rejects.toMatchObject({
    code: 'PATH_ALREADY_EXISTS',
  });
  const contents = readdirSync(folder.root).map((name) =>
    readFileSync(join(folder.root, name), 'utf8'),
  );
  expect(contents).toEqual(['theirs', 'theirs']);
});

test('a slow write holds up no other file', async () => {
  const folder = workdirAt(scratch());
  async function* afterAnother() {
    await createFile(folder, 'quick', bytes, log);
    yield bytes;
  }
  await createFile(folder, 'slow', afterAnother(), log);
  expect(readdirSync(folder.root).sort()).toEqual(['quick', 'slow']);
});

/** Another process, stopped half-way through writing `path`. The function that it gives kills it. */
async function stallWriting(folder: Folder, path: string) {
  const source = new URL('../../../files/write/files.ts', import.meta.url);
  const script = `
    import { replaceFile } from ${JSON.stringify(source)};
    async function* bytes() {
      yield Buffer.from('half');
      console.log('stalled');
      yield* process.stdin;
    }
    const file = ${JSON.stringify({ path, revision: revisionAt(folder, path) })};
    await replaceFile(${JSON.stringify(folder)}, { ...file, bytes: bytes() }, console);
  `;
  const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script], {
    env: {},
  });
  const exited = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(kill);
  await once(child.stdout, 'data');
  return kill;
}

test("a killed writer leaves the old bytes, and the next write clears only a dead writer's temp file", async () => {
  const folder = workdirAt(scratch({ a: 'old' }));
  const temps = () => readdirSync(folder.root).filter((name) => name.startsWith('.serverfs-tmp-'));
  const kill = await stallWriting(folder, 'a');

  await createFile(folder, 'b', bytes, log);
  expect(temps()).toHaveLength(1);
  await kill();
  await createFile(folder, 'c', bytes, log);
  expect([temps(), readFileSync(join(folder.root, 'a'), 'utf8')]).toEqual([[], 'old']);
});

test('a temp file left by a crash does not stop its directory from being deleted', async () => {
  const folder = workdirAt(scratch({ 'd/.serverfs-tmp-0123456789abcdef': 'half' }));
  await deleteDirectory(folder, 'd', revisionAt(folder, 'd'), log);
  expect(readdirSync(folder.root)).toEqual([]);
});
