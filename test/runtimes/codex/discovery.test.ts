import { expect, test } from 'vitest';
import { MAX_FRAME_BYTES } from '../../../contract/limits.js';
import { listModels } from '../../../runtimes/codex/list-models.js';
import { discover, openCatalog, setUp } from '../harness.js';
import { createPeer } from './peer.js';

test('Codex: discovery normalizes the real catalog, and starts no turn', async () => {
  const codex = await setUp('codex');
  const { models, truncated } = await discover(codex.runtime);

  expect(truncated).toBe(false);
  expect(models.filter((model) => model.is_default)).toEqual([
    {
      id: expect.any(String),
      display_name: expect.any(String),
      description: expect.any(String),
      enabled: true,
      is_default: true,
      hidden: false,
      input_modalities: expect.arrayContaining(['text']),
      reasoning: { supported: expect.arrayContaining(['low']), default: expect.any(String) },
      service_tiers: expect.any(Array),
    },
  ]);
  expect(models.some((model) => model.hidden)).toBe(true);
  expect(codex.endpoint.requests).toEqual([]);
});

test("Codex: the default is the model in the user's config, or none if that is not listed", async () => {
  const defaultsWith = async (model: string) => {
    const { runtime } = await setUp('codex', () => ({ codex: `model = "${model}"` }));
    return (await discover(runtime)).models
      .filter(({ is_default }) => is_default)
      .map(({ id }) => id);
  };
  expect(await Promise.all(['gpt-5.5', 'my-own'].map(defaultsWith))).toEqual([['gpt-5.5'], []]);
});

test('a discovery that is cancelled while it connects leaves no process', async () => {
  const { catalog, exited } = openCatalog((await setUp('codex')).runtime);
  const listed = catalog.connect().then(() => catalog.list());
  await Promise.all([catalog.disconnect(), expect(listed).rejects.toThrow('Codex')]);
  expect(await exited).toMatchObject({ code: 0 });
});

test('Codex: paging follows the cursor to the last page', async () => {
  const { list, asked } = listFrom((cursor) =>
    cursor ? { data: rows('b', 'a'), nextCursor: null } : { data: rows('a'), nextCursor: 'next' },
  );
  expect(await list).toMatchObject({ models: [{ id: 'a' }, { id: 'b' }], truncated: false });
  expect(asked).toEqual([
    { limit: 64, includeHidden: true },
    { limit: 64, includeHidden: true, cursor: 'next' },
  ]);
});

test('Codex: paging ends at a cursor that repeats, and at a limit if none does', async () => {
  const circle = listFrom((cursor) => ({
    data: rows('a'),
    nextCursor: cursor === 'x' ? 'y' : 'x',
  }));
  expect((await circle.list).models).toHaveLength(1);
  expect(circle.asked).toHaveLength(3);

  const endless = listFrom((cursor = '') => ({ data: [], nextCursor: `${cursor}x` }));
  expect(await endless.list).toEqual({ models: [], truncated: true });
});

test.each([
  [64, false],
  [65, true],
])('Codex: bounds keep 64 of %i models, and say whether that cut any', async (count, truncated) => {
  const list = await listFrom(() => ({ data: rows(...numbers(count)) })).list;
  expect(list.models).toHaveLength(64);
  expect(list.truncated).toBe(truncated);
});

test('Codex: bounds hold for each field and for the whole reply', async () => {
  const long = `x${'😀'.repeat(5000)}`;
  const data = numbers(64).map((model) => ({
    model,
    description: long,
    inputModalities: numbers(20).map(() => long),
  }));
  const list = await listFrom(() => ({ data })).list;
  expect(list.models[0]?.description).toBe(`x${'😀'.repeat(1023)}`);
  expect(list.models[0]?.input_modalities).toHaveLength(16);
  expect(Buffer.byteLength(JSON.stringify(list))).toBeLessThan(MAX_FRAME_BYTES * 0.6);
  expect(list.truncated).toBe(true);
});

test('Codex: normalization drops odd fields, unknown fields and ids that no task could name', async () => {
  const odd = { model: 'a', displayName: '', hidden: 'no', contextWindow: 9, token: 'secret' };
  const { list } = listFrom(() => ({ data: [null, { model: ' b' }, odd] }));
  expect((await list).models).toEqual([
    { id: 'a', display_name: 'a', enabled: true, context: { window: 9 } },
  ]);
});

test('a reply of the wrong shape, or none, is an error that says so', async () => {
  await expect(listFrom(() => ({ data: 1 })).list).rejects.toThrow('unexpected shape at "data"');
  await expect(listFrom(() => undefined, 1).list).rejects.toMatchObject({
    code: 'AGENT_PROVIDER_DISCONNECTED',
  });
});

const numbers = (count: number) => Array.from({ length: count }, (_, index) => String(index));

const rows = (...ids: string[]) => ids.map((model) => ({ model }));

/** The real Codex has one page of well-formed models, so these come from a scripted peer. */
function listFrom(pageAt: (cursor?: string) => object | undefined, timeoutMs?: number) {
  const { server, send, received } = createPeer(timeoutMs);
  const asked: unknown[] = [];
  received.on('data', ({ id, params }) => {
    asked.push(params);
    const result = pageAt(params.cursor);
    if (result) send({ id, result });
  });
  return { list: listModels(server), asked };
}
