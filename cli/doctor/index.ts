import { messageOf } from '../../contract/errors.js';
import { table } from '../terminal/layout.js';
import { createOutput } from '../terminal/output.js';
import { checkKernel, checkRipgrep } from './check-system.js';
import { checkUnits } from './check-units.js';
import { checkWorkdir } from './check-workdir.js';
import { type Finding, failWith, ok, warn } from './finding.js';
import { type DoctorFlags, readSetup, type Setup } from './read-setup.js';
import { followWayIn } from './way-in/index.js';

/** Checks the set-up that `flags` describe, and prints what it finds. True if nothing failed. */
export async function runDoctor(flags: DoctorFlags): Promise<boolean> {
  const { findings, isUnreached } = await examine(flags);
  const faults = findings.filter(({ status }) => status === 'fail').length;
  const passed = isUnreached
    ? "The settings are sound, but the chat's way in is not proved."
    : 'No fault found.';
  const verdict = faults === 0 ? passed : `${faults} of ${findings.length} checks failed.`;
  createOutput(flags.json).print(
    { ok: faults === 0, checks: findings },
    `${table(findings.flatMap(rowsOf))}\n\n${verdict}`,
  );
  return faults === 0;
}

async function examine(flags: DoctorFlags): Promise<{ findings: Finding[]; isUnreached: boolean }> {
  let setup: Setup;
  try {
    setup = readSetup(flags);
  } catch (error) {
    const fault = failWith('settings', messageOf(error), 'Correct it, and run the doctor again.');
    const findings = [fault, ...checkUnits(), ...checkKernel(false), await checkRipgrep()];
    return { findings, isUnreached: true };
  }
  const onMachine = await checkMachine(setup);
  const wayIn = await followWayIn(setup, flags);
  return {
    findings: [...onMachine, ...wayIn],
    isUnreached: setup.workdirs.length === 0 || wayIn.some(({ status }) => status !== 'ok'),
  };
}

async function checkMachine(setup: Setup): Promise<Finding[]> {
  const { workdirs, container, agents } = setup;
  const findings = [
    ...checkSettings(setup),
    ...checkUnits(),
    ...workdirs.map((workdir) => checkWorkdir(workdir, container)),
    ...checkKernel(agents !== undefined && agents.kind !== 'remote'),
    await checkRipgrep(),
  ];
  if (!agents) return findings;
  const { checkAgents } = await import('./check-agents.js');
  return [...findings, ...checkOpenPort(setup), ...(await checkAgents(agents))];
}

const checkSettings = ({ workdirs, notices }: Setup): Finding[] => [
  workdirs.length > 0
    ? ok('settings', 'valid')
    : warn(
        'settings',
        'they name no workdir.',
        'Run `serverfs init`, or give the doctor the arguments of your server: DIR, --env-file or --config.',
      ),
  ...notices.map((notice) => warn('settings', notice, 'Correct or remove that setting.')),
];

const checkOpenPort = ({ serve }: Setup): Finding[] =>
  serve?.http?.auth === false
    ? [
        warn(
          'open port',
          "the server asks for no key, and the sandbox has this machine's network. So a task can call every tool: it can use other workdirs and, where the chat approves, approve itself.",
          'Serve with a key, as `serverfs init` does.',
        ),
      ]
    : [];

const rowsOf = (finding: Finding): string[][] => [
  [finding.status === 'fail' ? 'FAIL' : finding.status, finding.check, finding.detail],
  ...(finding.status === 'ok' ? [] : [['', '', `-> ${finding.remedy}`]]),
];
