import { createHash } from 'node:crypto';
import { chmodSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { serveWorkdir, workdirAt } from '../../../support/served-workdir.js';

const namesIn = ({ entries }) => entries.map(({ name }) => name);

test('list_workdirs tells what each workdir allows, and not where it is', async () => {
  const docs = workdirAt('/nowhere', {
    alias: 'docs',
    description: 'Manuals',
    readOnly: true,
    binaryTransfer: false,
    agentMode: 'review',
    agentRuntimes: ['qoder', 'codex'],
  });
  const w = await serveWorkdir({}, { server: { workdirs: [docs] } });
  const { structuredContent } = await w.client.callTool({ name: 'list_workdirs' });
  expect(structuredContent).toEqual({
    workdirs: [
      {
        alias: 'docs',
        description: 'Manuals',
        access: 'read-only',
        binary_transfer: false,
        agent_mode: 'review',
        agent_runtimes: ['codex', 'qoder'],
      },
    ],
  });
});

test('a listing describes each kind of entry, and echoes the path as typed', async () => {
  const w = await serveWorkdir({ 'd/file': 'abc', 'd/sub/x': '' });
  symlinkSync('file', w.at('d/link'));
  execaSync('mkfifo', [w.at('d/pipe')]);
  utimesSync(w.at('d/file'), 0, new Date('2026-01-31T08:00:00.900Z'));

  expect(await w.call('list_directory', { path: './d//' })).toMatchObject({
    workdir: 'w',
    path: './d//',
    entries: [
      { name: 'file', path: 'd/file', type: 'file', size: 3, modified_at: '2026-01-31T08:00:00Z' },
      { name: 'link', type: 'symlink', size: null },
      { name: 'pipe', type: 'other', size: null },
      { name: 'sub', type: 'directory', size: null },
    ],
    offset: 0,
    limit: 100,
    returned: 4,
    has_more: false,
  });
});

test('pages come in code-point order, and filtered entries take no place in them', async () => {
  const names = ['B', 'a', 'a.b', 'é', '\uFF5E', '😀'];
  const files = Object.fromEntries([...names, '.hidden', 'z.pem'].map((name) => [name, '']));
  const w = await serveWorkdir(files, { limits: { maxListEntries: 3 } });

  const first = await w.call('list_directory', { limit: 99 });
  const second = await w.call('list_directory', { offset: 3 });
  expect([...namesIn(first), ...namesIn(second)]).toEqual(names);
  expect([first.limit, first.has_more, second.limit, second.has_more]).toEqual([3, true, 3, false]);
  expect(await w.call('list_directory', { offset: 7 })).toMatchObject({ entries: [], returned: 0 });
});

test('stat_file describes the root, a file, and a symbolic link itself', async () => {
  const w = await serveWorkdir({ 'a.PNG': 'abc', 'main.ts': '', png: '' });
  symlinkSync('a.PNG', w.at('link'));
  const stat = (path: string) => w.call('stat_file', { path });

  expect(await stat('')).toMatchObject({
    path: '',
    type: 'directory',
    size: null,
    mime_type: null,
  });
  expect(await stat('x/../a.PNG')).toMatchObject({
    path: 'a.PNG',
    size: 3,
    mime_type: 'image/png',
  });
  expect((await stat('main.ts')).mime_type).toBe('text/x-typescript');
  expect((await stat('png')).mime_type).toBe('application/octet-stream');
  expect(await stat('link')).toMatchObject({ type: 'symlink', size: null, mime_type: null });
});

test("a revision is the Python ServerFS's, and follows metadata", async () => {
  const w = await serveWorkdir({ a: 'x' });
  const s = statSync(w.at('a'), { bigint: true });
  const facts = `${s.dev}:${s.ino}:${s.mode}:${s.uid}:${s.gid}:1:${s.mtimeNs}:${s.ctimeNs}:1`;
  const revision = await w.revisionOf('a');
  expect(revision).toBe(`v1:${createHash('sha256').update(facts).digest('hex').slice(0, 16)}`);

  chmodSync(w.at('a'), 0o700);
  expect(await w.revisionOf('a')).not.toBe(revision);
});
