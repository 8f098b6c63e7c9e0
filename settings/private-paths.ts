import { isAbsolute, join } from 'node:path';
import type { Environment } from '../contract/environment.js';
import type { Setting } from '../contract/settings/setting.js';
import type { BridgeConfig } from './bridge-config.js';
import type { Flags } from './flags.js';
import { possibleFolder, resolvePath } from './paths.js';
import { findSetting, readSetting, type Sources } from './read-setting.js';
import type { PrivatePaths } from './reserved-paths.js';
import { SettingsError } from './settings-error.js';
import { PATHS } from './table/bridge.js';

/** Where Compose mounts the Bridge's socket, and where a JSON config has it by default. */
const RUN_SOCKET = '/run/serverfs-agent-bridge/bridge.sock';

/** Where a JSON config has the state folder by default. */
const CONFIG_STATE_DIR = '~/.local/state/serverfs-agent-bridge';

/** A hosted Bridge keeps its socket in the state folder, where a second server looks. */
export function hostedPaths(flags: Flags, env: Environment, json?: BridgeConfig): PrivatePaths {
  const stateDir = readStateDir(flags, { env, json });
  return {
    stateDir,
    socketPath: join(stateDir, SOCKET_NAME),
    settingsFiles: [flags.envFile, flags.config].flatMap((file) =>
      file === undefined ? [] : resolvePath(file, env),
    ),
  };
}

/** For a Bridge that runs alone. A `.env` shared with Compose has its socket in the HOST variable. */
export function standalonePaths(flags: Flags, env: Environment, json?: BridgeConfig): PrivatePaths {
  const paths = hostedPaths(flags, env, json);
  const given = socketOnHost(env) ?? readPath(PATHS.socketPath, { env, json });
  return { ...paths, socketPath: given ?? (json ? RUN_SOCKET : paths.socketPath) };
}

/** For a server whose Bridge runs apart from it. */
export function remotePaths(flags: Flags, env: Environment): PrivatePaths {
  const paths = hostedPaths(flags, env);
  // A server on the host is told its workdirs' paths. One in a container uses the mounted slots.
  const isOnHost =
    !!flags.dirs?.length || Object.keys(env).some((name) => /^WORKDIR_\d+_PATH$/.test(name));
  const given = readPath(PATHS.socketPath, { env }) ?? socketOnHost(env);
  return { ...paths, socketPath: given ?? (isOnHost ? paths.socketPath : RUN_SOCKET) };
}

function readStateDir({ stateDir }: Flags, sources: Sources): string {
  const { env, json } = sources;
  if (stateDir === '') throw new SettingsError('--state-dir names no folder.');
  if (stateDir !== undefined) return possibleFolder('--state-dir', resolvePath(stateDir, env));
  const given = findSetting(PATHS.stateDir, sources);
  if (given) return possibleFolder(given.name, resolvePath(given.value, env));
  if (json) return possibleFolder(PATHS.stateDir.json.key, resolvePath(CONFIG_STATE_DIR, env));
  return defaultStateDir(env);
}

/** Where a command looks if no flag or setting names the state folder. */
export function defaultStateDir(env: Environment): string {
  // The XDG specification says to ignore a relative path.
  const { XDG_STATE_HOME: xdg = '' } = env;
  return join(isAbsolute(xdg) ? xdg : resolvePath('~/.local/state', env), 'serverfs');
}

const SOCKET_NAME = 'bridge.sock';

function socketOnHost(env: Environment): string | undefined {
  const socketDir = readPath(PATHS.hostSocketDir, { env });
  return socketDir && join(socketDir, SOCKET_NAME);
}

function readPath(row: Setting<string>, sources: Sources): string | undefined {
  const path = readSetting(row, sources);
  return path && resolvePath(path, sources.env);
}
