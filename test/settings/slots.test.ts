import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { refusal, serveSettings } from './read.js';

describe('folders on the command line', () => {
  const workdirsOf = (dirs: string[], env = {}) => serveSettings({ dirs }, env).server.workdirs;

  test.each([
    ['notes', 'notes'],
    ['My Project (old)', 'My-Project-old'],
    ['café', 'cafe'],
    ['.config', 'config'],
    ['2026-plans', 'plans'],
    ['文档', 'workdir'],
    ['a=b', 'a-b'],
    ['x'.repeat(40), 'x'.repeat(32)],
  ])('the folder %j gets the alias %s', (name, alias) => {
    const root = scratch({ [`${name}/file`]: '' });
    expect(workdirsOf([`${root}/${name}/`])).toMatchObject([
      { slot: 1, alias, root: join(root, name) },
    ]);
  });

  test('folders of one name are numbered, and give way to a typed alias', () => {
    const root = scratch({ 'a/src/f': '', 'b/src/f': '', 'c/f': '' });
    const workdirs = workdirsOf([`${root}/a/src`, `${root}/b/src`, `src=${root}/c`]);
    expect(workdirs.map(({ alias }) => alias)).toEqual(['src-2', 'src-3', 'src']);
  });

  test('~ is expanded and a link is resolved, as no shell has done either', () => {
    const home = scratch({ 'real/f': '' });
    symlinkSync('real', join(home, 'link'));
    expect(workdirsOf(['docs=~/link'], { HOME: home })[0]?.root).toBe(join(home, 'real'));
  });

  test("a slot's variables do not apply to a folder typed in its place", () => {
    const env = {
      WORKDIR_01_READ_ONLY: 'false',
      WORKDIR_01_ALLOW_HIDDEN: 'true',
      SERVERFS_MAX_READ_LINES: '7',
    };
    expect(workdirsOf([scratch()], env)).toMatchObject([
      { readOnly: true, filters: { allow_hidden: false }, maxReadLines: 7 },
    ]);
  });

  test('a wrong argument is named', () => {
    const root = scratch({ file: '' });
    const refusalOf = (...dirs: string[]) => refusal(() => workdirsOf(dirs));
    expect(refusalOf(`${root}/gone`)).toBe(`DIR: ${root}/gone does not exist.`);
    expect(refusalOf(`${root}/file`)).toBe(`DIR: ${root}/file is not a folder.`);
    expect(refusalOf('')).toMatch(/names no folder/);
    expect(refusalOf('docs=')).toMatch(/names no folder/);
    expect(refusalOf(`1st=${root}`)).toMatch(/^ALIAS must be a letter.*"1st"/);
    expect(refusalOf(`a=${root}`, `a=${root}`)).toMatch(/two workdirs are called a/);
    expect(refusalOf(...Array(17).fill(root))).toMatch(/at most 16/);
  });
});

describe('slots in the environment', () => {
  const folders = () =>
    scratch({
      'used/f': '',
      'empty/.serverfs-disabled': '',
      'mixed/.serverfs-disabled': '',
      'mixed/f': '',
    });

  test('workdirs come in slot order, and a marked slot is skipped', () => {
    const root = folders();
    const { workdirs } = serveSettings(
      {},
      {
        WORKDIR_16_ALIAS: 'last',
        WORKDIR_16_PATH: `${root}/used`,
        WORKDIR_02_ALIAS: ' first ',
        WORKDIR_02_PATH: `${root}/used`,
        WORKDIR_02_DESCRIPTION: 'My notes',
        WORKDIR_03_PATH: `${root}/empty`,
        WORKDIR_03_READ_ONLY: 'true',
        WORKDIR_03_AGENT_MODE: 'disabled',
      },
    ).server;
    expect(workdirs).toMatchObject([
      { slot: 2, alias: 'first', description: 'My notes' },
      { slot: 16, alias: 'last', description: null },
    ]);
  });

  test('having no workdir is legal', () => {
    expect(serveSettings({}).server.workdirs).toEqual([]);
  });

  test.each([
    [
      { '01_ALIAS': 'a', '01_PATH': '~/empty' },
      /^WORKDIR_01_ALIAS is set, but the slot has no folder/,
    ],
    [{ '01_PATH': '~/used' }, /^WORKDIR_01_ALIAS is not set/],
    [{ '01_PATH': '~/mixed' }, /^WORKDIR_01_PATH: .* beside other entries/],
    [{ '01_ALIAS': 'a', '01_PATH': '~/gone' }, /^WORKDIR_01_PATH: .* does not exist/],
    [{ '01_ALIAS': 'a b', '01_PATH': '~/used' }, /^WORKDIR_01_ALIAS must be/],
    [
      { '01_ALIAS': 'a', '01_PATH': '~/used', '02_ALIAS': 'a', '02_PATH': '~/used' },
      /^WORKDIR_02_ALIAS: two/,
    ],
    [{ '05_READ_ONLY': 'false' }, /^WORKDIR_05_READ_ONLY grants access to an unused slot/],
    [{ '05_BINARY_TRANSFER_ENABLED': 'on' }, /^WORKDIR_05_BINARY_TRANSFER_ENABLED grants/],
    [{ '05_AGENT_MODE': 'review' }, /^WORKDIR_05_AGENT_MODE grants/],
    [{ '17_ALIAS': 'a' }, /^WORKDIR_17_ALIAS: slots are numbered 01 to 16/],
    [{ '1_ALIAS': 'a' }, /^WORKDIR_1_ALIAS: slots are numbered/],
  ])('%j is refused', (slots, message) => {
    const env = Object.fromEntries(
      Object.entries(slots).map(([name, value]) => [`WORKDIR_${name}`, value]),
    );
    expect(refusal(() => serveSettings({}, { ...env, HOME: folders() }))).toMatch(message);
  });
});
