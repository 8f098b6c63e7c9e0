import { accessSync, constants, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { renameWithoutReplacing } from '../../../../linux/rename.js';
import { scratch } from '../../../support/scratch.js';
import { serveWorkdir } from '../../../support/served-workdir.js';

function canMount() {
  try {
    accessSync('/dev/fuse', constants.W_OK);
    execaSync('bindfs', ['--version']);
    return true;
  } catch {
    return false;
  }
}

/** bindfs lacks `RENAME_NOREPLACE`, and keeps an open file that loses its name under a hidden one. */
function mount(files: Record<string, string>, options: string[] = []) {
  const [backing, root] = [scratch(files), scratch()];
  execaSync('bindfs', ['--no-allow-other', ...options, backing, root]);
  onTestFinished(() => void execaSync('fusermount', ['-uz', root]));
  return { backing, root };
}

describe.runIf(canMount())('on FUSE', () => {
  test.each([
    ['cached', []],
    ['not cached', ['-o', 'attr_timeout=0']],
  ])('each change gives a revision that the next takes, with attributes %s', async (_, options) => {
    const { backing, root } = mount({}, options);
    const w = await serveWorkdir({}, { root });
    const edit = (path: string, { revision }, old_text: string, new_text: string) =>
      w.call('edit_text_file', {
        path,
        expected_revision: revision,
        edits: [{ old_text, new_text }],
      });

    const created = await w.call('create_text_file', { path: 'a', content: '1' });
    await edit('a', await edit('a', created, '1', '2'), '2', '3');
    await edit('b', await w.call('copy_file', { path: 'a', destination: 'b' }), '3', '4');
    await edit('c', await w.call('move_path', { path: 'b', destination: 'c' }), '4', '5');
    const { revision } = await w.call('upload_binary_file', { path: 'd', data_base64: 'AA==' });
    await w.call('delete_file', { path: 'd', expected_revision: revision });

    expect([w.text('a'), w.text('c')]).toEqual(['3', '5']);
    await expect.poll(() => readdirSync(backing).sort()).toEqual(['a', 'c']);
  });

  test('a folder moves, and can be deleted with the revision that the move gave', async () => {
    const w = await serveWorkdir({}, { root: mount({ 'd/a': 'x' }).root });
    await w.call('move_path', { path: 'd', destination: 'e' });
    await w.call('create_directory', { path: 'empty' });
    expect(await w.code('move_path', { path: 'e', destination: 'empty' })).toBe(
      'PATH_ALREADY_EXISTS',
    );
    const { revision } = await w.call('move_path', { path: 'empty', destination: 'e/empty' });
    await w.call('delete_directory', { path: 'e/empty', expected_revision: revision });
    expect([w.names(), w.names('e'), w.text('e/a')]).toEqual([['e'], ['a'], 'x']);
  });

  test('a rename that fails leaves nothing under the new name', () => {
    const { root } = mount({ 'd/a': 'x' }, ['--rename-deny']);
    for (const from of ['d', 'd/a']) {
      expect(() => renameWithoutReplacing(join(root, from), join(root, 'new'))).toThrow('EPERM');
      expect(statSync(join(root, 'new'), { throwIfNoEntry: false })).toBeUndefined();
    }
  });
});
