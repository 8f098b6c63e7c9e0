import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { z } from 'zod';
import type { Environment } from '../../contract/environment.js';
import type { SessionHost, SessionTask } from '../runtime.js';

const userState = z.object({ projects: z.record(z.string(), z.unknown()) });
const project = z.object({ mcpServers: z.record(z.string(), z.unknown()) });

/** `claude mcp add` keeps a server under the project's path, which a private copy does not have. */
export function warnOfAbsentServers(
  { copy, cwd, profile }: SessionTask,
  host: SessionHost,
  env: Environment,
): void {
  // A review has no MCP servers anywhere.
  if (!copy || profile === 'review') return;
  const names = serversOf(join(copy.of, relative(copy.folder, cwd)), env);
  if (names.length === 0) return;
  host.warn(
    'project_settings_skipped',
    `Claude Code has MCP servers for the original folder only, so in the private copy it works without ${names.join(', ')}. Leave out isolated if the task needs them.`,
  );
}

function serversOf(cwd: string, env: Environment): string[] {
  try {
    const file = join(env.CLAUDE_CONFIG_DIR || env.HOME || homedir(), '.claude.json');
    const { projects } = userState.parse(JSON.parse(readFileSync(file, 'utf8')));
    return Object.keys(project.parse(projects[repositoryOf(cwd) ?? cwd]).mcpServers);
  } catch {
    return [];
  }
}

/** To Claude Code, a linked work tree is the same project as its main one. */
function repositoryOf(folder: string): string | undefined {
  const git = join(folder, '.git');
  if (!existsSync(git)) return folder === '/' ? undefined : repositoryOf(dirname(folder));
  const pointer = statSync(git).isFile() ? readFileSync(git, 'utf8') : '';
  return resolve(folder, /^gitdir: (.*)\/\.git\/worktrees\/[^/]+$/.exec(pointer)?.[1] ?? '');
}
