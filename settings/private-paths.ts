import { isAbsolute, join } from 'node:path';
import type { Flags } from './flags.js';
import { possibleFolder, resolvePath } from './paths.js';
import type { PrivatePaths } from './reserved-paths.js';
import type { Environment } from './settings.js';
import { SettingsError } from './settings-error.js';
import { readPath } from './values.js';

/** Where Compose mounts the Bridge's socket and locks, and where a JSON config has them by default. */
export const RUN_PATHS = {
  socketPath: '/run/serverfs-agent-bridge/bridge.sock',
  lockDir: '/run/serverfs-agent-locks',
};

/** A hosted Bridge keeps its socket and locks in the state folder, where a second server looks. */
export function hostedPaths(flags: Flags, env: Environment): PrivatePaths {
  const stateDir = readStateDir(flags, env);
  return {
    stateDir,
    socketPath: join(stateDir, SOCKET_NAME),
    lockDir: join(stateDir, 'locks'),
    settingsFiles: [flags.envFile, flags.config].flatMap((file) =>
      file === undefined ? [] : resolvePath(file, env),
    ),
  };
}

/** For a Bridge that runs alone. A `.env` shared with Compose has its paths in the HOST variables. */
export function standalonePaths(flags: Flags, env: Environment, configured?: Shared): PrivatePaths {
  const paths = hostedPaths(flags, env);
  return { ...paths, ...firstSet([onHost(env), onServer(env)], configured ?? paths) };
}

/** For a server whose Bridge runs apart from it. */
export function remotePaths(flags: Flags, env: Environment): PrivatePaths {
  const paths = hostedPaths(flags, env);
  // Only a server in a container is told no folder's path.
  const isOnHost =
    !!flags.dirs?.length || Object.keys(env).some((name) => /^WORKDIR_\d+_PATH$/.test(name));
  return { ...paths, ...firstSet([onServer(env), onHost(env)], isOnHost ? paths : RUN_PATHS) };
}

function readStateDir({ stateDir }: Flags, env: Environment): string {
  if (stateDir === '') throw new SettingsError('--state-dir names no folder.');
  if (stateDir !== undefined) return possibleFolder('--state-dir', resolvePath(stateDir, env));
  const variable = 'SERVERFS_AGENT_BRIDGE_STATE_DIR';
  const named = readPath(env, variable);
  if (named !== undefined) return possibleFolder(variable, named);
  // The XDG specification has a relative path ignored.
  const { XDG_STATE_HOME: xdg = '' } = env;
  return join(isAbsolute(xdg) ? xdg : resolvePath('~/.local/state', env), 'serverfs');
}

const SOCKET_NAME = 'bridge.sock';

type Shared = typeof RUN_PATHS;

function onHost(env: Environment): Partial<Shared> {
  const socketDir = readPath(env, 'SERVERFS_AGENT_BRIDGE_HOST_SOCKET_DIR');
  return {
    socketPath: socketDir && join(socketDir, SOCKET_NAME),
    lockDir: readPath(env, 'SERVERFS_AGENT_LOCK_HOST_DIR'),
  };
}

const onServer = (env: Environment): Partial<Shared> => ({
  socketPath: readPath(env, 'SERVERFS_AGENT_BRIDGE_SOCKET'),
  lockDir: readPath(env, 'SERVERFS_AGENT_LOCK_DIR'),
});

const firstSet = ([first, second]: [Partial<Shared>, Partial<Shared>], last: Shared): Shared => ({
  socketPath: first.socketPath ?? second.socketPath ?? last.socketPath,
  lockDir: first.lockDir ?? second.lockDir ?? last.lockDir,
});
