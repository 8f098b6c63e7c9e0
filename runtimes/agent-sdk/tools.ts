import type { Approval } from '../../contract/requests.js';

export const QUESTION_TOOL = 'AskUserQuestion';

/** A review has these and no others. None of them writes, runs a program or starts a subagent. */
export const REVIEW_TOOLS: readonly string[] = ['Read', 'Glob', 'Grep', QUESTION_TOOL];

export function categoryOf(tool: string): Approval['category'] {
  if (tool === 'Bash') return 'command';
  if (['Write', 'Edit', 'NotebookEdit'].includes(tool)) return 'file_change';
  if (['WebFetch', 'WebSearch'].includes(tool)) return 'network_permission';
  return tool.startsWith('mcp__') ? 'mcp_tool' : 'other';
}

export const commandOf = (tool: string, input: Record<string, unknown>): string | undefined =>
  categoryOf(tool) === 'command' && typeof input.command === 'string' ? input.command : undefined;
