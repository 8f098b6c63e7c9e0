import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { createAdvisor } from '../../bridge/advisor/create-advisor.js';
import { runtimeName } from '../../contract/runtimes.js';
import { runtimeArgument } from '../../mcp/tools/agents/runtime-argument.js';
import type { RuntimeDefinition } from '../../runtimes/definition.js';
import { ALWAYS_LISTED, RUNTIME_NAMES } from '../../runtimes/registry.js';
import { TASK } from '../bridge/advisor/fixtures.js';
import { startJevServer } from '../support/jev-server.js';
import { memoryLog } from '../support/memory-log.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const read = (file: string) => readFileSync(join(ROOT, file), 'utf8');

const sources = (JSON.parse(read('tsconfig.json')).include as string[]).flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(?:tsx?|html)$/.test(name))
    .map((name) => join(folder, name)),
);

const folders = readdirSync(join(ROOT, 'runtimes'))
  .map((name) => `runtimes/${name}/`)
  .filter((folder) => existsSync(join(ROOT, folder, 'definition.ts')));

const defined: { folder: string; name: string }[] = [];
for (const folder of folders) {
  const { definitions } = await import(join(ROOT, folder, 'definition.ts'));
  defined.push(...definitions.map(({ name }: RuntimeDefinition) => ({ folder, name })));
}

/** A comment may give a provider's behaviour as its reason, and claude.ai is a chat, not a runtime. */
const codeOf = (file: string) =>
  read(file)
    .replace(/^\s*(?:\/\/|\/\*|\*).*$/gm, '')
    .replaceAll(/\bclaude\.ai\b/g, '');

test('the registry lists each defined runtime once, under a name that the RPC accepts', () => {
  expect(RUNTIME_NAMES.toSorted()).toEqual([...new Set(defined.map(({ name }) => name))].sort());
  expect(RUNTIME_NAMES.filter((name) => !runtimeName.safeParse(name).success)).toEqual([]);
});

test('a server that names no other runtime lists those of the first release', () => {
  expect(ALWAYS_LISTED.map(({ name }) => name)).toEqual(['codex', 'claude', 'qoder']);
});

test.each(defined)('only $folder and the registry name $name', ({ folder, name }) => {
  const naming = sources.filter((file) => codeOf(file).toLowerCase().includes(name));
  expect(naming).toContain(`${folder}definition.ts`);
  const others = naming.filter((file) => !file.startsWith(folder));
  // The second names the programs as MCP clients, not as runtimes, and the third has the Python file's keys.
  const allowed = ['runtimes/registry.ts', 'mcp/fit-to-client.ts', 'settings/bridge-config.ts'];
  // The tunnel client would start a Codex of its own, which these keep it from.
  allowed.push('cli/tunnel.ts', 'cli/commands/tunnel.ts', 'cli/doctor/check-units.ts');
  // OpenCode itself reads Claude Code's instructions and skills.
  if (name === 'claude') allowed.push('runtimes/acp/homes.ts');
  expect(others.filter((file) => !allowed.includes(file))).toEqual([]);
});

describe('a runtime beyond those of the first release', () => {
  const acme = { ...ALWAYS_LISTED[0]!, name: 'acme', routingHint: 'The prompt asks for Acme.' };

  test("is offered in the tools' schemas, like any other, only on a server that allows it", () => {
    const offeredWith = (...agentRuntimes: string[]) =>
      z.toJSONSchema(runtimeArgument([{ agentRuntimes }])).enum;
    expect(offeredWith('claude')).toEqual(['claude']);
    expect(offeredWith('acme', 'claude')).toEqual(['acme', 'claude']);
  });

  test("joins Jev's choices where it is enabled", async () => {
    const jev = await startJevServer();
    onTestFinished(() => jev.close());
    const advisor = createAdvisor(jev.settings, memoryLog(), [acme]);
    const advice = await advisor.adviseSubmission({ ...TASK, runtime: 'acme' }, false);
    expect(advice?.routing_advice).toMatchObject({
      status: 'completed',
      recommendation: { probabilities: { codex: expect.any(Number), acme: expect.any(Number) } },
    });
  });
});
