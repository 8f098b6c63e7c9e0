import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Environment } from '../contract/environment.js';
import { slotName, WORKDIR_SLOTS } from '../contract/limits.js';
import type { Setting } from '../contract/settings/setting.js';
import { alias, text } from '../contract/settings/values.js';
import { parseValue } from './parse-value.js';
import { existingFolder, resolvePath } from './paths.js';
import { findInSlot, readSetting, variableName } from './read-setting.js';
import { SettingsError } from './settings-error.js';
import { AGENT_POLICY, SLOT, WORKDIR } from './table/workdirs.js';

/** A workdir's number, alias and folder, without its rules. */
export interface Slot {
  readonly slot: number;
  readonly alias: string;
  readonly root: string;
}

/** Gives the `[ALIAS=]DIR` arguments their slots, in order. */
export function slotsFromArguments(dirs: readonly string[], env: Environment): Slot[] {
  if (dirs.length > WORKDIR_SLOTS) {
    throw new SettingsError(`DIR: at most ${WORKDIR_SLOTS} folders fit, not ${dirs.length}.`);
  }
  const typed = dirs.map((dir) => splitArgument(dir, env));
  const taken = new Set(typed.map(({ name }) => name));
  const slots = typed.map(({ name, path }, index) => ({
    slot: index + 1,
    alias: name ?? unusedAlias(basename(path), taken),
    root: existingFolder('DIR', path),
  }));
  assertDistinct(slots, () => 'ALIAS');
  return slots;
}

export function slotsFromEnvironment(env: Environment): Slot[] {
  assertSlotNumbers(env);
  const slots = SLOT_NUMBERS.flatMap((slot) => readSlot(env, slot) ?? []);
  assertDistinct(slots, ({ slot }) => variableName(SLOT.alias, slot));
  return slots;
}

export function assertDistinct(slots: readonly Slot[], settingOf: (slot: Slot) => string): void {
  const repeat = slots.find((slot) => slots.find((other) => other.alias === slot.alias) !== slot);
  if (repeat)
    throw new SettingsError(`${settingOf(repeat)}: two workdirs are called ${repeat.alias}.`);
}

/** Where Compose mounts the slots. */
const MOUNTS = '/workdirs';

/** Compose mounts a folder that holds only this file in each unused slot. */
const MARKER = '.serverfs-disabled';

export const SLOT_NUMBERS = Array.from({ length: WORKDIR_SLOTS }, (_, index) => index + 1);

function splitArgument(dir: string, env: Environment): { name?: string; path: string } {
  const [, name, path = dir] = (existsSync(dir) ? null : /^([^/=]*)=(.*)$/s.exec(dir)) ?? [];
  // An unset shell variable would otherwise serve the current folder.
  if (path === '') throw new SettingsError(`DIR: ${JSON.stringify(dir)} names no folder.`);
  return {
    name: name === undefined ? undefined : parseValue('ALIAS', name, alias),
    path: resolvePath(path, env),
  };
}

function unusedAlias(folderName: string, taken: Set<string | undefined>): string {
  const legal =
    folderName
      .normalize('NFKD')
      .replace(/\p{Mark}/gu, '')
      .replace(/[^\w-]+/g, '-')
      .replace(/^[^A-Za-z]+|-+$/g, '') || 'workdir';
  let name = legal.slice(0, 32);
  for (let copy = 2; taken.has(name); copy++) name = `${legal.slice(0, 29)}-${copy}`;
  taken.add(name);
  return name;
}

function readSlot(env: Environment, slot: number): Slot | undefined {
  const aliasSetting = variableName(SLOT.alias, slot);
  const pathSetting = variableName(SLOT.path, slot);
  const name = readSetting(SLOT.alias, { env, slot });
  const given = readSetting(SLOT.path, { env, slot });
  const path = resolvePath(given ?? join(MOUNTS, slotName(slot)), env);
  const marked = existsSync(join(path, MARKER));

  if (marked && readdirSync(path).length > 1) {
    throw new SettingsError(
      `${pathSetting}: ${path} holds ${MARKER} beside other entries. Remove the marker.`,
    );
  }
  if (name === undefined) {
    if (!marked && (given !== undefined || existsSync(path))) {
      throw new SettingsError(
        `${aliasSetting} is not set, but the slot has a folder. Name it, or unset ${pathSetting}.`,
      );
    }
    assertGrantsNoAccess(env, slot);
    return undefined;
  }
  if (marked || (given === undefined && !existsSync(path))) {
    throw new SettingsError(
      `${aliasSetting} is set, but the slot has no folder. Set ${pathSetting}.`,
    );
  }
  return { slot, alias: name, root: existingFolder(pathSetting, path) };
}

function assertGrantsNoAccess(env: Environment, slot: number): void {
  const textOf = (row: Setting): string | undefined =>
    findInSlot({ ...row, schema: text }, env, slot)?.value;
  const mode = textOf(AGENT_POLICY.mode) ?? 'disabled';
  const asked = [
    !readSetting(SLOT.readOnly, { env, slot }) && SLOT.readOnly,
    findInSlot(WORKDIR.binaryTransfer, env, slot)?.value && WORKDIR.binaryTransfer,
    mode.toLowerCase() !== 'disabled' && AGENT_POLICY.mode,
    textOf(AGENT_POLICY.runtimes) && AGENT_POLICY.runtimes,
  ].find(Boolean);
  if (asked) {
    throw new SettingsError(
      `${variableName(asked, slot)} grants access to an unused slot. Unset it, or set ${variableName(SLOT.alias, slot)}.`,
    );
  }
}

function assertSlotNumbers(env: Environment): void {
  for (const name of Object.keys(env)) {
    const digits = /^WORKDIR_(\d+)_/.exec(name)?.[1];
    if (digits && env[name]?.trim() && !SLOT_NUMBERS.map(slotName).includes(digits)) {
      throw new SettingsError(`${name}: slots are numbered 01 to ${WORKDIR_SLOTS}.`);
    }
  }
}
