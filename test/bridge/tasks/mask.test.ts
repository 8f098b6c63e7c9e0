import { expect, test } from 'vitest';
import { createMask } from '../../../bridge/tasks/mask.js';

const mask = createMask('/srv/my.app (1)/web', '/srv/my.app (1)/web/src');
const ROOT = '/srv/my.app (1)/web';

test.each([
  ['file:///srv/my.app%20(1)/web/a.js:1', 'file://<workdir>/a.js:1'],
  [String.raw`cd /srv/my.app\ \(1\)/web`, 'cd <workdir>'],
  [`See ${ROOT}/a.ts and ${ROOT}.`, 'See <workdir>/a.ts and <workdir>.'],
  [
    `file://${ROOT}/a "${ROOT}" PATH=/bin:${ROOT}`,
    'file://<workdir>/a "<workdir>" PATH=/bin:<workdir>',
  ],
  [`cc -I${ROOT}/inc; printf 'a\\n${ROOT}'`, "cc -I<workdir>/inc; printf 'a\\n<workdir>'"],
  [
    `${ROOT}-secret/key ${ROOT}.bak ${ROOT}2`,
    '<outside-workdir>/key <outside-workdir> <outside-workdir>',
  ],
  [
    `已保存到${ROOT}/a.txt。我在${ROOT}中修改了文件`,
    '已保存到<workdir>/a.txt。我在<workdir>中修改了文件',
  ],
  [`${ROOT}で作業 ${ROOT}에서`, '<workdir>で作業 <workdir>에서'],
  [`in _${ROOT}_ \u001B[1m${ROOT}/a`, 'in _<workdir>_ \u001B[1m<workdir>/a'],
  [`${ROOT}_old ${ROOT}é`, '<outside-workdir> <outside-workdir>'],
  [`/backup${ROOT} costs $& and $1`, `/backup${ROOT} costs $& and $1`],
])('prose %j becomes %j', (text, masked) => {
  expect(mask.prose(text)).toBe(masked);
});

test('a short root is not found inside other paths, and the root of the disk is left alone', () => {
  expect(createMask('/app', '/app').prose('src/app/x ./app /app/x')).toBe(
    'src/app/x ./app <workdir>/x',
  );
  expect(createMask('/', '/').prose('/etc/hosts')).toBe('/etc/hosts');
});

test('paths in an event become relative to the workdir, and provider ids are removed', () => {
  expect(
    mask.event({
      cwd: ROOT,
      changes: [{ path: `${ROOT}/a b.ts` }, { path: 'b.ts' }, { path: '../../x' }],
      write: [`${ROOT}/out`, '/etc'],
      input: { target: '/etc/hosts', thread_id: 't', count: 1 },
      text: '/review',
      turn_id: 'u',
    }),
  ).toEqual({
    cwd: '.',
    changes: [{ path: 'a b.ts' }, { path: 'src/b.ts' }, { path: '<outside-workdir>' }],
    write: ['out', '<outside-workdir>'],
    input: { target: '<outside-workdir>', count: 1 },
    text: '/review',
  });
});

test('an approval hides nothing that a person must judge', () => {
  expect(
    mask.approval({
      command_display: `/bin/rm -rf ${ROOT}/dist ${ROOT}-backup`,
      tool_input: { command: '/sbin/reboot', route: '/api/../v1', file_path: '/etc/cron.d/job' },
    }),
  ).toEqual({
    command_display: '/bin/rm -rf <workdir>/dist <workdir>/../web-backup',
    tool_input: { command: '/sbin/reboot', route: '/api/../v1', file_path: '<outside-workdir>' },
    outside_paths: ['/etc/cron.d/job'],
  });
});

test('nesting past the limit is cut', () => {
  const deep = JSON.parse(`{"a":${'['.repeat(5000)}${']'.repeat(5000)}}`);
  expect(JSON.stringify(mask.event(deep))).toBe(`{"a":${'['.repeat(32)}"…"${']'.repeat(32)}}`);
});

test('a command cannot pass off a redirection as a path in the workdir', () => {
  expect(mask.approval({ command_display: `cat <workdir>/etc/hosts "${ROOT}/a"` })).toEqual({
    command_display: 'cat \\u003cworkdir>/etc/hosts "<workdir>/a"',
  });
});

test("an approval shows each of a tool's arguments, whatever its name", () => {
  const request = { tool_input: { thread_id: 'general', turn_id: 7 } };
  expect(createMask(ROOT, ROOT).approval(request)).toEqual(request);
});
