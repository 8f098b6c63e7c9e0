import { existsSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { writeWholeSync } from '../../linux/write-whole.js';
import { hasPassword, setPassword } from '../../oauth/password.js';
import { readEnvironment } from '../../settings/environment.js';
import { resolvePath } from '../../settings/paths.js';
import { hostedPaths } from '../../settings/private-paths.js';
import { SettingsError } from '../../settings/settings-error.js';
import { readSettingsFile } from '../../settings/settings-file.js';
import { askPassword } from '../clients/ask-password.js';
import { runDoctor } from '../doctor/index.js';
import { defaultSettingsFile, settingsFileOfInit, settingsLink } from '../find-settings.js';
import { openTerminal, TAKE_FALLBACKS, type Terminal, yesOrNo } from '../terminal/ask.js';
import type { Answers, InitFlags } from './answers.js';
import { describeChanges } from './changes.js';
import { readEarlier, readIfThere, unitPath } from './installed.js';
import { nextSteps } from './next-steps.js';
import { askAll } from './questions.js';
import { settingsText } from './settings-text.js';
import { UNIT_NAMES, unitsFor } from './units.js';
import { toAnswers } from './variables.js';

interface File {
  readonly path: string;
  readonly text: string;
}

/** Asks, writes the settings and the units, and checks them. True if the doctor found no fault. */
export async function runInit(flags: InitFlags): Promise<boolean> {
  const envFile = resolvePath(flags.envFile ?? settingsFileOfInit(), process.env);
  const earlier = readEarlier(envFile);
  const { stateDir } = hostedPaths({}, readEnvironment(earlier && envFile));

  const terminal = !flags.yes && process.stdin.isTTY ? openTerminal() : TAKE_FALLBACKS;
  let answers: Answers;
  let units: Record<string, string>;
  try {
    answers = await askAll(flags, earlier?.answers ?? toAnswers({}), terminal);
    units = unitsFor(answers, envFile);
    const files = [
      { path: envFile, text: settingsText(answers, earlier) },
      ...Object.entries(units).map(([name, text]) => ({ path: unitPath(name), text })),
    ].filter(({ path, text }) => readIfThere(path) !== text);
    const changes = earlier ? describeChanges(answers, earlier) : [];
    if (changes.length > 0) console.log(['\nThe new settings:', ...changes].join('\n- '));
    if (!flags.force) await askToOverwrite(files, terminal);

    if (flags.passwordFile !== undefined) {
      await setPassword(stateDir, readSettingsFile('--password-file', flags.passwordFile));
    } else if (answers.connect === 'public' && terminal.isAsking && !hasPassword(stateDir)) {
      await askPassword(stateDir, terminal);
    }
    writeAll(files);
    pointCommandsAt(envFile);
  } finally {
    terminal.close();
  }

  console.log();
  const isHealthy = await runDoctor({ envFile, isBeforeStart: true });
  const staleUnits = UNIT_NAMES.filter((name) => !(name in units) && existsSync(unitPath(name)));
  const written = { envFile, units: Object.keys(units), staleUnits };
  const steps = nextSteps(answers, { ...written, hasPassword: hasPassword(stateDir) });
  console.log(`\n${isHealthy ? 'What is left' : 'Mend the faults above. Then'}:\n${steps}`);
  return isHealthy;
}

async function askToOverwrite(files: readonly File[], terminal: Terminal): Promise<void> {
  for (const { path } of files.filter((file) => existsSync(file.path))) {
    if (await terminal.ask(yesOrNo(`${path} exists. Change it`, false))) continue;
    throw new SettingsError(`${path} would change, so nothing was written. --force allows it.`);
  }
}

function writeAll(files: readonly File[]): void {
  console.log();
  for (const { path, text } of files) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // A file that is a link into a repository of dotfiles stays one.
    writeWholeSync(existsSync(path) ? realpathSync(path) : path, text);
    console.log(`Wrote ${path}`);
  }
  if (files.length === 0) console.log('The files already say this.');
}

function pointCommandsAt(envFile: string): void {
  const link = settingsLink();
  rmSync(link, { force: true });
  if (envFile === defaultSettingsFile()) return;
  mkdirSync(dirname(link), { recursive: true, mode: 0o700 });
  symlinkSync(envFile, link);
}
