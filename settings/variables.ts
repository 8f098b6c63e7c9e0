import type { Environment } from '../contract/environment.js';
import type { Setting } from '../contract/settings/setting.js';
import { ALL_SETTINGS } from './all-settings.js';
import { matcherOf } from './read-family.js';
import { variableNames } from './read-setting.js';

export const hasOurPrefix = (name: string): boolean => /^(?:SERVERFS|WORKDIR_\d+)_/.test(name);

/**
 * An unknown name is not an error, since it may belong to another release. It gets a notice,
 * since a misspelt filter would leave a secret readable.
 */
export function unknownVariableNotices(
  env: Environment,
  rows: readonly Setting[] = ALL_SETTINGS,
): string[] {
  // Every slot has the same settings, so slot 01 stands for all of them.
  const known = rows.flatMap((row) => variableNames(row, 1));
  const families = known.filter((name) => name.includes('<NAME>')).map(matcherOf);
  const isKnown = (name: string): boolean =>
    known.includes(name) || families.some((family) => family.test(name));
  const given = Object.keys(env).filter((name) => env[name]?.trim());
  // A workdir's setting takes either of two prefixes, so it is often spoken of without one.
  const bare = given.filter((name) =>
    rows.some((row) => row.scope === 'inherited' && row.name === name),
  );
  return [
    ...given
      .filter(
        (name) => hasOurPrefix(name) && !isKnown(name.replace(/^WORKDIR_\d+_/, 'WORKDIR_01_')),
      )
      .map((name) => `${name} has no effect: ServerFS has no such setting. Check its spelling.`),
    ...bare.map((name) => `${name} has no effect. Write SERVERFS_${name}, or WORKDIR_XX_${name}.`),
  ];
}
