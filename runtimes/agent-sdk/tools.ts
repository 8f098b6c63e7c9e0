import { isAbsolute } from 'node:path';
import type { Approval } from '../../contract/requests.js';

export const QUESTION_TOOL = 'AskUserQuestion';

/** A review has these and no others. None of them writes, runs a program or starts a subagent. */
export const REVIEW_TOOLS: readonly string[] = ['Read', 'Glob', 'Grep', QUESTION_TOOL];

/** A call that only updates the agent's to-do list does not end the answer that came before it. */
export const isBookkeeping = (tool: string): boolean => ['TodoWrite', 'TaskUpdate'].includes(tool);

export function categoryOf(tool: string): Approval['category'] {
  if (tool === 'Bash') return 'command';
  if (['Write', 'Edit', 'NotebookEdit'].includes(tool)) return 'file_change';
  if (['WebFetch', 'WebSearch'].includes(tool)) return 'network_permission';
  return tool.startsWith('mcp__') ? 'mcp_tool' : 'other';
}

export const commandOf = (tool: string, input: Record<string, unknown>): string | undefined =>
  categoryOf(tool) === 'command' && typeof input.command === 'string' ? input.command : undefined;

/**
 * The file that an edit would change. Claude Code makes its path absolute before it asks. Any other
 * path is not listed, since only the CLI knows what it makes of one, such as `~/notes`.
 */
export function fileChangesOf(
  tool: string,
  input: Record<string, unknown>,
): Approval['file_changes'] {
  const path = tool === 'NotebookEdit' ? input.notebook_path : input.file_path;
  if (categoryOf(tool) !== 'file_change' || typeof path !== 'string') return undefined;
  if (!isAbsolute(path) || path !== path.trim()) return undefined;
  return [{ path, kind: tool === 'Write' ? 'write' : 'update' }];
}
