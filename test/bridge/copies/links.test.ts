import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openCopies, shell } from './fixture.js';

test('a link that a task made with a full path leads into the workdir once it is applied', async () => {
  const { app, work, apply, undo, has } = openCopies({ a: '', b: '' });
  const { id } = await work('ln -s "$PWD/a" link');
  await apply(id);
  expect(readlinkSync(join(app, 'link'))).toBe(join(app, 'a'));
  const second = await work('ln -sf "$PWD/b" link', { continue_from_task_id: id });
  await apply(second.id);
  expect(readlinkSync(join(app, 'link'))).toBe(join(app, 'b'));
  await undo(second.id);
  await undo(id);
  expect(has('link')).toBe(false);
});

test('a task can change or delete a link that has a full path in the workdir', async () => {
  const { app, work, apply, has } = openCopies({ a: '', b: '' });
  shell(app, 'ln -s "$PWD/a" changed; ln -s "$PWD/a" deleted');
  await apply((await work('ln -sf b changed; rm deleted')).id);
  expect([readlinkSync(join(app, 'changed')), has('deleted')]).toEqual(['b', false]);
});

test('links that work in the workdir and not in the copy bring a warning', async () => {
  const { app, work } = openCopies({ 'common/a': '', 'web/b': '' });
  shell(
    join(app, 'web'),
    'ln -s ../common near; ln -s "$PWD/../common" full; ln -s b inside; ln -s /usr system; ln -s ../none dead',
  );
  expect((await work('true', { path: 'web' })).view.warnings).toEqual([
    { code: 'broken_links', message: expect.stringContaining(': "web/full", "web/near".') },
  ]);
});
