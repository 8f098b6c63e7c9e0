import type { Environment } from '../contract/environment.js';
import type { AgentPolicy } from '../contract/policy.js';
import type { Setting, ValuesOf } from '../contract/settings/setting.js';
import { readCommands } from './commands.js';
import type { Flags } from './flags.js';
import { assertKnownRuntimes } from './owners-agents.js';
import { parseValue } from './parse-value.js';
import {
  findInSlot,
  findSetting,
  givenValues,
  readSetting,
  readSettings,
  type Sources,
  variableName,
} from './read-setting.js';
import { type PrivatePaths, reservedPaths } from './reserved-paths.js';
import { runtimeList } from './runtime-settings.js';
import { readSandbox } from './sandbox.js';
import type { Workdir } from './settings.js';
import { SettingsError } from './settings-error.js';
import { type Slot, slotsFromArguments, slotsFromEnvironment } from './slots.js';
import { SET_UP } from './table/commands.js';
import { REMOTE_BRIDGE } from './table/server.js';
import { AGENT_POLICY, FILTERS, SLOT, UNATTENDED, WORKDIR } from './table/workdirs.js';

/** The workdirs of the command line or, if it names none, of the environment. */
export function readWorkdirs(flags: Flags, env: Environment, paths: PrivatePaths): Workdir[] {
  const { dirs = [] } = flags;
  const slots = dirs.length > 0 ? slotsFromArguments(dirs, env) : slotsFromEnvironment(env);
  return slots.map((slot) => {
    // WORKDIR_XX_ variables do not apply to a folder that the command line names.
    const sources = { env, slot: dirs.length > 0 ? undefined : slot.slot };
    const readOnly = readSetting(SLOT.readOnly, sources) && !flags.write;
    return {
      ...readWorkdir(slot, readOnly, flags, sources, paths),
      ...readAgentPolicy(slot, readOnly, flags, sources),
    };
  });
}

/** All but what agents may do there, which a JSON config decides in its own way. */
export function readWorkdir(
  slot: Slot,
  readOnly: boolean,
  flags: Flags,
  sources: Sources,
  paths: PrivatePaths,
): Omit<Workdir, 'agentMode' | 'agentRuntimes'> {
  const filePolicy = readFilePolicy(sources.env, sources.slot, flags);
  assertNoHostPath(slot, filePolicy.filters.extra_deny_globs);
  return {
    ...slot,
    ...filePolicy,
    commands: readCommands(flags, sources, readOnly),
    sandbox: readSandbox(slot.root, sources),
    ...readSettings(SET_UP, sources),
    ...readSettings(UNATTENDED, sources),
    description: readSetting(SLOT.description, sources) ?? null,
    readOnly,
    reservedPaths: reservedPaths(slot, paths),
  };
}

/** A leading slash means the workdir's root, so a full path would deny nothing. */
function assertNoHostPath({ alias, root }: Slot, globs: readonly string[]): void {
  const full = globs.find((glob) => glob.startsWith(`${root}/`));
  if (full === undefined) return;
  throw new SettingsError(
    `EXTRA_DENY_GLOBS takes paths from the root of ${alias}: write ${full.slice(root.length)} instead of ${full}.`,
  );
}

type FilePolicy = Pick<Workdir, 'filters'> & ValuesOf<typeof WORKDIR>;

/** The filters and limits of one slot or, with no slot, those that every workdir inherits. */
export function readFilePolicy(env: Environment, slot?: number, flags: Flags = {}): FilePolicy {
  const sources = { env, slot };
  const { allowHidden, disableDefaultDeny } = readSettings(FILTERS, sources);
  const values = readSettings(WORKDIR, sources);
  return {
    ...values,
    filters: {
      allow_hidden: allowHidden || !!flags.hidden,
      default_deny: !disableDefaultDeny,
      extra_deny_globs: givenValues(FILTERS.extraDenyGlobs, sources).flatMap(({ value }) => value),
    },
    binaryTransfer: values.binaryTransfer || !!flags.binary,
  };
}

/** `nameOf` gives the name under which the user wrote the mode or the runtimes. */
export function assertAgentPolicy(
  { alias, agentMode: mode, agentRuntimes, readOnly }: AgentPolicy & { readonly readOnly: boolean },
  nameOf: (row: Setting) => string,
): void {
  const [modeSetting, runtimesSetting] = [nameOf(AGENT_POLICY.mode), nameOf(AGENT_POLICY.runtimes)];
  if (mode === 'disabled' && agentRuntimes.length > 0) {
    throw new SettingsError(
      `${runtimesSetting} lists runtimes, but agents are off in ${alias}. Set ${modeSetting}.`,
    );
  }
  if (mode !== 'disabled' && agentRuntimes.length === 0) {
    throw new SettingsError(
      `${modeSetting} turns agents on in ${alias}, but ${runtimesSetting} lists none.`,
    );
  }
  if (mode === 'workspace-write' && readOnly) {
    throw new SettingsError(
      `${modeSetting} is workspace-write, but ${alias} is read-only. Make it writable, or use review.`,
    );
  }
}

/** A Bridge that runs apart has launch lines that its server does not see. */
function assertKnownHere(setting: string, names: readonly string[], sources: Sources): void {
  if (!readSetting(REMOTE_BRIDGE.enabled, sources)) assertKnownRuntimes(setting, names, sources);
}

function readAgentPolicy(
  { alias }: Slot,
  readOnly: boolean,
  flags: Flags,
  sources: Sources,
): AgentPolicy {
  const mode = readSetting(AGENT_POLICY.mode, sources);
  const { env, slot } = sources;
  const isLeftOut = findInSlot(AGENT_POLICY.mode, env, slot)?.value === 'disabled';
  if (flags.agents !== undefined && !isLeftOut) {
    const writes = flags.write || (mode === 'workspace-write' && !readOnly);
    const agentRuntimes = parseValue('--agents', flags.agents, runtimeList);
    assertKnownHere('--agents', agentRuntimes, sources);
    return { alias, agentMode: writes ? 'workspace-write' : 'review', agentRuntimes };
  }
  const inherited = findSetting(AGENT_POLICY.runtimes, sources);
  // A slot that turns agents off does not inherit the global list.
  const listed = mode === 'disabled' ? findInSlot(AGENT_POLICY.runtimes, env, slot) : inherited;
  if (inherited) assertKnownHere(inherited.name, inherited.value, sources);
  const policy = { alias, agentMode: mode, agentRuntimes: listed?.value ?? [] };
  assertAgentPolicy(
    { ...policy, readOnly },
    (row) => findSetting(row, sources)?.name ?? variableName(row, slot),
  );
  return policy;
}
