import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { writeWholeSync } from '../../linux/write-whole.js';
import { hasPassword, setPassword } from '../../oauth/password.js';
import { readEnvironment } from '../../settings/environment.js';
import { resolvePath } from '../../settings/paths.js';
import { hostedPaths } from '../../settings/private-paths.js';
import { SettingsError } from '../../settings/settings-error.js';
import { readSettingsFile } from '../../settings/settings-file.js';
import { readNewPassword } from '../clients/read-password.js';
import { runDoctor } from '../doctor/index.js';
import type { Answers } from './answers.js';
import { describeChanges, type EarlierSetup } from './changes.js';
import { nextSteps } from './next-steps.js';
import { askAll, type InitFlags } from './questions.js';
import { settingsText } from './settings-text.js';
import { openTerminal, TAKE_FALLBACKS, type Terminal, yesOrNo } from './terminal.js';
import { SERVER_UNIT, UNIT_NAMES, unitsFor } from './units.js';
import { toAnswers } from './variables.js';

/** Asks, writes the settings and the units, and checks them. True if the doctor found no fault. */
export async function runInit(flags: InitFlags): Promise<boolean> {
  const { XDG_CONFIG_HOME: xdg = '' } = process.env;
  const configHome = isAbsolute(xdg) ? xdg : resolvePath('~/.config', process.env);
  const envFile = resolvePath(
    flags.envFile ?? join(configHome, 'serverfs/settings.env'),
    process.env,
  );
  const unitPath = (name: string): string => join(configHome, 'systemd/user', name);
  const earlier = readEarlier(envFile, unitPath(SERVER_UNIT));

  const isAsking = !flags.yes && process.stdin.isTTY;
  const terminal = isAsking ? openTerminal() : TAKE_FALLBACKS;
  let answers: Answers;
  let units: Record<string, string>;
  try {
    answers = await askAll(flags, earlier?.answers ?? toAnswers({}), terminal);
    units = unitsFor(answers, envFile);
    const files = Object.entries(units).map(([name, text]) => ({ path: unitPath(name), text }));
    const changes = earlier ? describeChanges(answers, earlier) : [];
    if (changes.length > 0) console.log(['\nThe new settings:', ...changes].join('\n- '));
    await writeAll(
      [{ path: envFile, text: settingsText(answers, earlier) }, ...files],
      flags,
      terminal,
    );
  } finally {
    terminal.close();
  }

  const { stateDir } = hostedPaths({}, readEnvironment(envFile));
  if (flags.passwordFile !== undefined) {
    await setPassword(stateDir, readSettingsFile('--password-file', flags.passwordFile));
  } else if (answers.connect === 'public' && isAsking && !hasPassword(stateDir)) {
    console.log('\nThe consent page will ask for a password.');
    await setPassword(stateDir, await readNewPassword());
  }

  console.log();
  // With --agents the doctor checks that a Bridge could start. Without it, the doctor would report
  // that none is running.
  const agents = answers.agents.join(',') || undefined;
  const http = answers.connect === 'local' ? undefined : String(answers.port);
  const isHealthy = await runDoctor({ envFile, agents, http }, false);
  const staleUnits = UNIT_NAMES.filter((name) => !(name in units) && existsSync(unitPath(name)));
  const written = { envFile, units: Object.keys(units), staleUnits };
  const steps = nextSteps(answers, { ...written, hasPassword: hasPassword(stateDir) });
  console.log(`\n${isHealthy ? 'What is left' : 'Mend the faults above. Then'}:\n${steps}`);
  return isHealthy;
}

function readEarlier(envFile: string, serverUnit: string): EarlierSetup | undefined {
  const text = readIfThere(envFile);
  if (text === undefined) return undefined;
  const port = /--http (\d+)/.exec(readIfThere(serverUnit) ?? '')?.[1];
  const env = readEnvironment(envFile, { HOME: process.env.HOME });
  return { text, env, answers: toAnswers(env, port === undefined ? undefined : Number(port)) };
}

const readIfThere = (path: string): string | undefined =>
  existsSync(path) ? readSettingsFile('the file', path) : undefined;

/** Asks about every file that would be overwritten before it writes any. */
async function writeAll(
  files: readonly { path: string; text: string }[],
  { force }: InitFlags,
  terminal: Terminal,
): Promise<void> {
  const changed = files.filter(({ path, text }) => readIfThere(path) !== text);
  for (const { path } of changed) {
    if (force || !existsSync(path)) continue;
    if (await terminal.ask(yesOrNo(`${path} exists. Change it`, false))) continue;
    throw new SettingsError(`${path} would change, so nothing was written. --force allows it.`);
  }
  console.log();
  for (const { path, text } of changed) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // A file that is a link into a repository of dotfiles stays one.
    writeWholeSync(existsSync(path) ? realpathSync(path) : path, text);
    console.log(`Wrote ${path}`);
  }
  if (changed.length === 0) console.log('The files already say this.');
}
