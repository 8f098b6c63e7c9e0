import type { AgentPolicy } from '../contract/policy.js';
import { agentMode } from '../contract/runtimes.js';
import type { Flags } from './flags.js';
import { type PrivatePaths, reservedPaths } from './reserved-paths.js';
import type { Environment, Workdir } from './settings.js';
import { SettingsError } from './settings-error.js';
import { type Slot, slotsFromArguments, slotsFromEnvironment, slotVariable } from './slots.js';
import {
  boolean,
  count,
  DEFAULT_TRANSFER_BYTES,
  denyGlobs,
  oneOf,
  parseValue,
  readVariable,
  runtimeList,
  text,
  transferBytes,
  type Value,
} from './values.js';
import type { InheritedSuffix, SlotSuffix } from './variables.js';

/** The workdirs of the command line or, if it names none, of the environment. */
export function readWorkdirs(flags: Flags, env: Environment, paths: PrivatePaths): Workdir[] {
  const { dirs = [] } = flags;
  const slots = dirs.length > 0 ? slotsFromArguments(dirs, env) : slotsFromEnvironment(env);
  return slots.map((slot) => {
    // A slot's variables describe the folder that the environment puts there, and no other.
    const number = dirs.length > 0 ? undefined : slot.slot;
    const variables = variablesOf(env, number);
    const readOnly = (variables.own('READ_ONLY', boolean) ?? true) && !flags.write;
    const filePolicy = readFilePolicy(env, number, flags);
    assertNoHostPath(slot, filePolicy.filters.extra_deny_globs);
    return {
      ...slot,
      ...filePolicy,
      ...readAgentPolicy(slot, readOnly, flags, variables),
      description: variables.own('DESCRIPTION', text) ?? null,
      readOnly,
      reservedPaths: reservedPaths(slot, paths),
    };
  });
}

/** A leading slash means the workdir's root, so a full path would deny nothing. */
function assertNoHostPath({ alias, root }: Slot, globs: readonly string[]): void {
  const full = globs.find((glob) => glob.startsWith(`${root}/`));
  if (full === undefined) return;
  throw new SettingsError(
    `EXTRA_DENY_GLOBS takes paths from the root of ${alias}: write ${full.slice(root.length)} for ${full}.`,
  );
}

type FilePolicy = Pick<Workdir, 'filters' | 'binaryTransfer' | (`max${string}` & keyof Workdir)>;

/** The filters and limits of one slot or, with no slot, those that every workdir inherits. */
export function readFilePolicy(env: Environment, slot?: number, flags: Flags = {}): FilePolicy {
  const { global, own, inherited } = variablesOf(env, slot);
  return {
    filters: {
      allow_hidden: inherited('ALLOW_HIDDEN', boolean) || !!flags.hidden,
      default_deny: !inherited('DISABLE_DEFAULT_DENY', boolean),
      extra_deny_globs: [global, own].flatMap((read) => read('EXTRA_DENY_GLOBS', denyGlobs) ?? []),
    },
    binaryTransfer: inherited('BINARY_TRANSFER_ENABLED', boolean) || !!flags.binary,
    maxReadBytes: inherited('MAX_READ_BYTES', count) ?? 524_288,
    maxReadLines: inherited('MAX_READ_LINES', count) ?? 500,
    maxWriteBytes: inherited('MAX_WRITE_BYTES', count) ?? 1_048_576,
    maxBinaryTransferBytes:
      inherited('MAX_BINARY_TRANSFER_BYTES', transferBytes) ?? DEFAULT_TRANSFER_BYTES,
  };
}

/** `nameOf` gives the name under which the user wrote the mode or the runtimes. */
export function assertAgentPolicy(
  { alias, agentMode: mode, agentRuntimes, readOnly }: AgentPolicy & { readonly readOnly: boolean },
  nameOf: (suffix: 'AGENT_MODE' | 'AGENT_RUNTIMES') => string,
): void {
  const [modeSetting, runtimesSetting] = [nameOf('AGENT_MODE'), nameOf('AGENT_RUNTIMES')];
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

type Read<Suffix = InheritedSuffix> = <T>(suffix: Suffix, value: Value<T>) => T | undefined;

interface Variables {
  readonly global: Read;
  readonly own: Read<SlotSuffix>;
  /** The slot's own value, else the global one. */
  readonly inherited: Read;
  /** The variable that `inherited` takes its value from. */
  readonly nameOf: (suffix: InheritedSuffix) => string;
}

function variablesOf(env: Environment, slot: number | undefined): Variables {
  const global: Read = (suffix, value) => readVariable(env, `SERVERFS_${suffix}`, value);
  const own: Read<SlotSuffix> = (suffix, value) =>
    slot === undefined ? undefined : readVariable(env, slotVariable(slot, suffix), value);
  return {
    global,
    own,
    inherited: (suffix, value) => {
      // Read first, so that a bad global value stops start-up even where every slot overrides it.
      const fallback = global(suffix, value);
      return own(suffix, value) ?? fallback;
    },
    nameOf: (suffix) =>
      slot === undefined || (global(suffix, text) && !own(suffix, text))
        ? `SERVERFS_${suffix}`
        : slotVariable(slot, suffix),
  };
}

function readAgentPolicy(
  { alias }: Slot,
  readOnly: boolean,
  flags: Flags,
  { own, inherited, nameOf }: Variables,
): AgentPolicy {
  const mode = inherited('AGENT_MODE', oneOf(agentMode.options)) ?? 'disabled';
  if (flags.agents !== undefined) {
    const writes = flags.write || (mode === 'workspace-write' && !readOnly);
    const agentRuntimes = parseValue('--agents', flags.agents, runtimeList);
    return { alias, agentMode: writes ? 'workspace-write' : 'review', agentRuntimes };
  }
  const listed = inherited('AGENT_RUNTIMES', runtimeList);
  // A slot that turns agents off does not inherit the global list.
  const agentRuntimes = (mode === 'disabled' ? own('AGENT_RUNTIMES', runtimeList) : listed) ?? [];
  const policy = { alias, agentMode: mode, agentRuntimes };
  assertAgentPolicy({ ...policy, readOnly }, nameOf);
  return policy;
}
