import type { Setting, SettingTable } from '../contract/settings/setting.js';
import { RUNTIME_SETTINGS } from './runtime-settings.js';
import { BRIDGE, JEV, PATHS, TASK_LIMITS } from './table/bridge.js';
import { COMMANDS, SET_UP } from './table/commands.js';
import { FOR_OTHERS } from './table/others.js';
import { BUBBLEWRAP, SANDBOX } from './table/sandbox.js';
import {
  CARDS,
  FILE_INGRESS,
  FILE_LIMITS,
  HISTORY,
  HTTP,
  LOG,
  REMOTE_BRIDGE,
  SWITCHES,
} from './table/server.js';
import { SIDECAR, SIDECAR_FALLBACKS, SIDECAR_HOSTS } from './table/sidecar.js';
import { AGENT_POLICY, FILTERS, SLOT, UNATTENDED, WORKDIR } from './table/workdirs.js';

const rowsOf = (...tables: SettingTable[]): readonly Setting[] =>
  tables.flatMap((table) => Object.values(table));

/** Each section is one list in docs/configuration.md. */
export const SETTING_SECTIONS = {
  slots: rowsOf(SLOT),
  workdirs: rowsOf(FILTERS, WORKDIR, AGENT_POLICY, COMMANDS),
  sandbox: rowsOf(SANDBOX, BUBBLEWRAP),
  server: rowsOf(LOG, SWITCHES, CARDS, FILE_LIMITS, HISTORY, HTTP, FILE_INGRESS, REMOTE_BRIDGE),
  bridge: rowsOf(BRIDGE, TASK_LIMITS, SET_UP, UNATTENDED, JEV),
  runtimes: RUNTIME_SETTINGS,
  paths: rowsOf(PATHS),
  sidecar: rowsOf(SIDECAR_HOSTS, SIDECAR, SIDECAR_FALLBACKS),
  others: rowsOf(FOR_OTHERS),
};

export const ALL_SETTINGS = Object.values(SETTING_SECTIONS).flat();
