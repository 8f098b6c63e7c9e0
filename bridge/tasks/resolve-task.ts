import { join } from 'node:path';
import { ServerFsError } from '../../contract/errors.js';
import { assertTaskAllowed, findWorkdir } from '../../contract/policy.js';
import type { RuntimeName } from '../../contract/runtimes.js';
import { resolveDirectory } from '../../files/resolve-directory.js';
import { isSamePlace, type Workspace } from '../../leases/workspace.js';
import type { NewCopy } from '../../persistence/copies.js';
import type { TaskRow } from '../../persistence/task-row.js';
import type { AgentWorkdir, BridgeSettings } from '../../settings/settings.js';
import type { AdvisedTask } from '../advisor/advisor.js';
import { createMask, type Mask } from './mask.js';

/** The folders that a task's alias and path stand for. */
export interface TaskPlace {
  readonly workspace: Workspace;
  /** These two are as the task sees them. A private copy is shown at its workdir's path. */
  readonly root: string;
  readonly cwd: string;
  readonly mask: Mask;
  /** The private copy that `workspace` is in, if the task is isolated. */
  readonly copy?: NewCopy;
}

/** The MCP server has applied the client's filters already, and filters do not limit an agent. */
const UNFILTERED = { allow_hidden: true, default_deny: false, extra_deny_globs: [] };

/** A task's folder as text, the form in which it is stored and fingerprinted. The root is `''`. */
export function normaliseTaskPath(path: string): string {
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  if (path.startsWith('/') || path.includes('\0') || names.includes('..')) throw invalidPath();
  return names.join('/');
}

/** The task's workdir, if the settings allow the task there. */
export function allowedWorkdir(settings: BridgeSettings, task: AdvisedTask): AgentWorkdir {
  const { max_prompt_bytes } = settings.limits;
  if (Buffer.byteLength(task.prompt) > max_prompt_bytes) {
    throw new ServerFsError(
      'AGENT_PROMPT_TOO_LARGE',
      `a prompt may have ${max_prompt_bytes} bytes. Put the rest in a file for the agent to read.`,
    );
  }
  const workdir = findWorkdir(settings.workdirs, task.workdir);
  assertTaskAllowed(workdir, task.runtime, task.profile);
  return workdir;
}

export function placeAt(workspace: Workspace, root: string, path: string): TaskPlace {
  const cwd = join(root, path);
  return { workspace, root, cwd, mask: createMask(root, cwd) };
}

export const placeIn = (workspace: Workspace, path: string): TaskPlace =>
  placeAt(workspace, workspace.root, findFolder(workspace, path));

/** All of a task that Jev may see, whatever else `task` holds. */
export function withoutHostPaths(task: AdvisedTask, { root }: AgentWorkdir): AdvisedTask {
  const { runtime, workdir, path, profile, prompt } = task;
  return { runtime, workdir, path, profile, prompt: createMask(root, root).readable(prompt) };
}

/** The provider session in which a new task continues `earlier`. */
export function sessionToContinue(
  earlier: TaskRow,
  submission: { runtime: RuntimeName },
  workspace: Workspace,
): string {
  if (earlier.completed_at === null) throw notResumable('has not ended. Wait for it, or cancel it');
  assertSameSetting(earlier, submission, workspace);
  if (!earlier.native_session_id) throw notResumable('ended before it had a session');
  return earlier.native_session_id;
}

/** The part of `sessionToContinue` that is known before `earlier` has ended. */
export function assertSameSetting(
  earlier: TaskRow,
  { runtime }: { runtime: RuntimeName },
  { workdir, identity }: Workspace,
): void {
  if (earlier.runtime !== runtime) throw notResumable(`ran on ${earlier.runtime}`);
  if (earlier.workdir_alias !== workdir.alias)
    throw notResumable(`ran in ${earlier.workdir_alias}`);
  if (!isSamePlace(earlier, identity))
    throw notResumable(`ran when ${workdir.alias} named another folder`);
}

export function findFolder(workspace: Workspace, path: string): string {
  try {
    return resolveDirectory({ ...workspace, filters: UNFILTERED }, path);
  } catch (error) {
    if (!(error instanceof ServerFsError) || error.code === 'RESOURCE_EXHAUSTED') throw error;
    if (error.code === 'INVALID_WORKDIR_PATH') throw error;
    if (error.code !== 'PATH_NOT_FOUND') throw invalidPath();
    throw new ServerFsError('WORKDIR_PATH_NOT_FOUND', error.message);
  }
}

const invalidPath = (): ServerFsError =>
  new ServerFsError(
    'INVALID_WORKDIR_PATH',
    'path must be a real folder in the workdir, given from its root and without "..".',
  );

const notResumable = (cause: string): ServerFsError =>
  new ServerFsError('AGENT_SESSION_NOT_RESUMABLE', `the task to continue ${cause}.`);
