import type { ValuesOf } from '../contract/settings/setting.js';
import type { Flags } from './flags.js';
import { readSetting, type Sources } from './read-setting.js';
import type { BridgeFeature, ToolGroup, Workdir } from './settings.js';
import { SWITCHES } from './table/server.js';

/** What the user turned on. Only this file knows which tools and features each switch stands for. */
export type Switches = ValuesOf<typeof SWITCHES>;

export const readSwitches = (flags: Flags, sources: Sources): Switches => ({
  extras: flags.extras || readSetting(SWITCHES.extras, sources),
  git: flags.git || readSetting(SWITCHES.git, sources),
  cards: flags.cards || readSetting(SWITCHES.cards, sources),
  gitPush: readSetting(SWITCHES.gitPush, sources),
});

export function resolveToolGroups(
  { extras, git, gitPush, cards }: Switches,
  workdirs: readonly Workdir[],
): ReadonlySet<ToolGroup> {
  const agents = workdirs.some(({ agentMode }) => agentMode !== 'disabled');
  const commands = workdirs.some((workdir) => workdir.commands.size > 0);
  const writes = workdirs.some(({ readOnly }) => !readOnly);
  return namesTurnedOn<ToolGroup>({
    binary: workdirs.some(({ binaryTransfer }) => binaryTransfer),
    extraFiles: extras,
    git: git || gitPush,
    gitCommit: (git || gitPush) && writes,
    gitPush: gitPush && writes,
    agents,
    commands,
    taskHistory: (agents || commands) && extras,
    copies: agents && extras,
    cards: (agents || commands) && cards,
  });
}

export const resolveBridgeFeatures = ({ extras }: Switches): ReadonlySet<BridgeFeature> =>
  namesTurnedOn<BridgeFeature>({ copies: extras, titles: extras });

const namesTurnedOn = <Name extends string>(isOn: Record<Name, boolean>): ReadonlySet<Name> =>
  new Set((Object.keys(isOn) as Name[]).filter((name) => isOn[name]));
