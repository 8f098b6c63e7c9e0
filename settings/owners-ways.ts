import type { Environment } from '../contract/environment.js';
import { readSwitches } from './features.js';
import type { Flags } from './flags.js';
import { readPublicUrl } from './http.js';
import { readSetting } from './read-setting.js';
import type { OwnersWays } from './settings.js';
import { SettingsError } from './settings-error.js';
import { CARDS } from './table/server.js';

export function readOwnersWays(flags: Flags, env: Environment): OwnersWays {
  const publicUrl = readPublicUrl(flags, env);
  const hasCards = readSwitches(flags, { env }).cards && readSetting(CARDS.asOwner, { env });
  if (hasCards && flags.auth === false) {
    throw new SettingsError(
      'SERVERFS_CARDS_AS_OWNER cannot go with --no-auth: any program that reaches the port, a task included, could approve as the owner.',
    );
  }
  return { consoleUrl: publicUrl && `${publicUrl}/console/`, hasCards };
}
