import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { script, step } from '../../support/model-endpoint.js';
import { discover, openCatalog, review, setUp } from '../harness.js';

const setUpQoder = async (standIn: object = {}, env = {}) => {
  const qoder = await setUp('qoder', () => ({ qoder: { standIn }, env }));
  const received = () =>
    readFileSync(join(qoder.providers.home, '.qoder/received.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { ...qoder, received };
};

test('Qoder: a model that has only `efforts` lists them', async () => {
  const { models } = await discover((await setUp('qoder')).runtime);
  expect(models.find(({ id }) => id === 'ultimate')?.reasoning).toEqual({
    supported: ['low', 'high'],
  });
});

test('Qoder: normalization lets only the listed fields through', async () => {
  const thinking = { enabled: { efforts: { high: { is_default: true } } }, disabled: {} };
  const context = { '1M': { token_count: 1_000_000, is_default: true } };
  const full = {
    value: 'qfmodel',
    displayName: 'Flash',
    description: 'Fast.',
    isDefault: true,
    isEnabled: false,
    isFree: true,
    isNew: true,
    priceFactor: 0,
    thinking_config: { ...thinking, key: 'private' },
    context_config: { '1M': { ...context['1M'], key: 'private' } },
    url: 'private',
    serverModel: { key: 'private' },
  };
  const qoder = await setUpQoder({ models: [full, { value: 'bare' }, { displayName: 'No id' }] });

  expect((await discover(qoder.runtime)).models).toEqual([
    {
      id: 'qfmodel',
      display_name: 'Flash',
      description: 'Fast.',
      enabled: false,
      is_default: null,
      hidden: null,
      is_free: true,
      is_new: true,
      price_factor: 0,
      reasoning: thinking,
      context,
    },
    { id: 'bare', display_name: 'bare', is_default: null, hidden: null },
  ]);
});

test('Qoder: no prompt in discovery, and no saved session', async () => {
  const qoder = await setUpQoder();
  await discover(qoder.runtime);
  const [start, ...messages] = qoder.received();
  expect(start.args).toContain('--no-session-persistence');
  expect(messages.map(({ request }) => request?.subtype ?? request?.type)).toEqual([
    'initialize',
    'get_models',
  ]);
});

test.each([
  ['an error', { fail: ['get_models'] }, 'get_models failed'],
  ['being logged out', { loggedOut: true }, 'Run `qodercli login`'],
])('Qoder: cleanup after %s, which is reported', async (_, standIn, message) => {
  await expect(discover((await setUpQoder(standIn)).runtime)).rejects.toThrow(message);
});

test.each(['initialize', 'get_models'])(
  'Qoder: cleanup after a cancel or timeout while %s is pending',
  async (pending) => {
    const qoder = await setUpQoder({ ignore: [pending] });
    const { catalog, exited } = openCatalog(qoder.runtime);
    const listed = catalog.connect().then(() => catalog.list());
    await expect
      .poll(() => JSON.stringify(qoder.received()), { timeout: 60_000 })
      .toContain(pending);

    await Promise.all([catalog.disconnect(), expect(listed).rejects.toThrow(/closed/i)]);
    expect(await exited).toMatchObject({ code: 0 });
  },
);

test('a model that looks like a flag never reaches the command line', async () => {
  const qoder = await setUpQoder();
  await expect(qoder.run('Hello.', { model: '--settings={}' })).rejects.toThrow('begin with "-"');
  expect(qoder.received).toThrow('ENOENT');
});

test('a review asks the CLI for reading tools only, and refuses any other that it tries', async () => {
  const qoder = await setUpQoder();
  const prompt = script(step.shell('touch a'), step.write(join(qoder.cwd, 'b'), ''));
  const { approvals } = await qoder.run(prompt, review);
  expect([approvals, qoder.files()]).toEqual([[], []]);

  const [{ args, settings }] = qoder.received();
  expect(settings).toMatchObject({ disableAllHooks: true });
  for (const expected of [
    '--tools Read,Glob,Grep,AskUserQuestion ',
    '--permission-mode default ',
    '--setting-sources user ',
    '--strict-mcp-config ',
  ]) {
    expect(args.join(' ')).toContain(expected);
  }
});

test('a review ends at once if the CLI keeps a tool that can write', async () => {
  const qoder = await setUpQoder({ tools: ['Read', 'Bash'] });
  await expect(qoder.run(script(step.shell('touch a')), review)).rejects.toMatchObject({
    code: 'AGENT_PROFILE_NOT_ALLOWED',
    message: expect.stringContaining('Bash'),
  });
  expect(qoder.files()).toEqual([]);
});

test.each([
  ['QODER_PERSONAL_ACCESS_TOKEN', 'accessToken'],
  ['QODER_SERVICE_ACCOUNT_KEY', 'serviceAccount'],
])('%s logs Qoder in', async (variable, type) => {
  const qoder = await setUpQoder({ loggedOut: true }, { [variable]: 'made-up-secret' });
  expect((await qoder.run('Hello.')).result).toBe('ok');
  expect(qoder.received()[0].auth.type).toBe(type);
  expect(JSON.stringify(qoder.received()[0].auth)).toContain('made-up-secret');
});

test('every @ in a prompt is escaped once, so that the CLI reads no file for it', async () => {
  const qoder = await setUpQoder();
  await qoder.run(String.raw`See @/outside/a, b@../c and \@d.`);
  expect(qoder.endpoint.requests[0]?.prompt).toBe(String.raw`See \@/outside/a, b\@../c and \@d.`);
});

test('a CLI that turns out to be too old is ended', async () => {
  const qoder = await setUpQoder({ version: '1.0.0' });
  await expect(qoder.run('Hello.')).rejects.toThrow('Qoder 1.0.0 is too old');
});
