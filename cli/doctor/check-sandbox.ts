import { delimiter } from 'node:path';
import { messageOf } from '../../contract/errors.js';
import { isConfined } from '../../contract/policy.js';
import { canCloseAbstractSockets } from '../../linux/landlock.js';
import { findBubblewrap } from '../../sandbox/find-bubblewrap.js';
import { rulesFor } from '../../sandbox/indexes.js';
import { statusAt } from '../../sandbox/look.js';
import { TreeIndex } from '../../sandbox/tree-index.js';
import { denialOf, stagedContents } from '../../sandbox/workdir.js';
import type { AgentWorkdir, BridgeSettings } from '../../settings/settings.js';
import { type Finding, failWith, ok, warn } from './finding.js';

const MAX_NAMED = 10;

export async function checkSandbox(settings: BridgeSettings): Promise<Finding[]> {
  const used = settings.workdirs.filter(
    ({ agentMode, commands }) => agentMode !== 'disabled' || commands.size > 0,
  );
  const findings = used.some(({ sandbox }) => sandbox.isOn) ? await checkBubblewrap(settings) : [];
  for (const workdir of used) findings.push(...(await checkWorkdir(workdir)));
  return findings;
}

async function checkBubblewrap(settings: BridgeSettings): Promise<Finding[]> {
  try {
    const { bin, canNest } = await findBubblewrap(settings);
    const limits = [
      !canNest &&
        "an agent's own sandbox cannot start inside it, so such an agent asks about each command",
      !canCloseAbstractSockets() &&
        'abstract sockets, such as X11 has, stay open before Linux 6.12',
    ].filter(Boolean);
    return [ok('sandbox', [bin, ...limits].join('; '))];
  } catch (error) {
    return [failWith('sandbox', messageOf(error), 'Install bubblewrap.')];
  }
}

async function checkWorkdir(workdir: AgentWorkdir): Promise<Finding[]> {
  const { alias, root, sandbox, commands } = workdir;
  const check = `sandbox ${alias}`;
  if (!isConfined(sandbox)) {
    return [
      warn(
        check,
        'it is off, so agents and commands reach all that you can.',
        'Remove SANDBOX=off.',
      ),
    ];
  }
  const missing = [...sandbox.read, ...sandbox.write].filter((path) => !statusAt(path));
  const unknown = sandbox.exemptCommands.filter((name) => !commands.has(name));
  const tracked = await trackedDenied(workdir).catch(() => []);
  const named = tracked.slice(0, MAX_NAMED).map((path) => path.slice(root.length + 1));
  const more = tracked.length > MAX_NAMED ? ` and ${tracked.length - MAX_NAMED} more` : '';
  return [
    ...missing.map((path) =>
      warn(
        check,
        `${path} is to be let in, but does not exist.`,
        `Make it, or correct SANDBOX_READ or SANDBOX_WRITE. They take commas between paths, not "${delimiter}".`,
      ),
    ),
    ...unknown.map((name) =>
      warn(check, `${alias} has no command ${name}.`, 'Correct SANDBOX_EXEMPT_COMMANDS.'),
    ),
    ...(tracked.length > 0
      ? [
          warn(
            check,
            `git tracks these denied files, so a task can read them: ${named.join(', ')}${more}.`,
            'If one holds a real secret, replace the secret, and stop tracking the file.',
          ),
        ]
      : []),
  ];
}

async function trackedDenied(workdir: AgentWorkdir): Promise<string[]> {
  const { root } = workdir;
  const index = new TreeIndex(root, rulesFor(denialOf(workdir), ''));
  try {
    await index.refresh();
    const paths = [...index.denied].map((path) => `${root}/${path}`);
    return [...(await stagedContents(root, paths)).keys()];
  } finally {
    index.close();
  }
}
