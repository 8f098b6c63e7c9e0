import { createTwoFilesPatch, OMIT_HEADERS } from 'diff';
import type { Approval } from '../../contract/requests.js';
import type { AcpAgent } from './agent.js';
import {
  changesFiles,
  commandOf,
  diffsOf,
  folderOf,
  pathsOf,
  type ToolCall,
  textOf,
} from './tool-call.js';

export interface DescribedCall
  extends Pick<Approval, 'category' | 'title' | 'command_display' | 'tool_input'> {
  /** Whole, however long it is. */
  readonly patch?: string;
  readonly [field: string]: unknown;
}

/** Past this many changed lines, a file is shown whole, since comparing would hold up the Bridge. */
const MAX_COMPARED_LINES = 1000;

/** What a person needs to see in order to judge a tool call. */
export function describeCall(call: ToolCall, agent: AcpAgent): DescribedCall {
  const { title } = agent.provider;
  const reason = textOf(call) || undefined;
  const files = pathsOf(call).map((path) => ({ path }));
  // A description is the model's own words, and does not change what would run.
  const { description: _, ...input } = call.rawInput;
  const command_display = commandOf(call, agent);

  if (call.kind === 'execute' && command_display !== undefined) {
    return {
      category: 'command',
      title: `${title} wants to run a command`,
      reason,
      command_display,
      relative_cwd: folderOf(call),
      tool_input: unlessEmpty(input),
    };
  }
  if (changesFiles(call)) {
    const patch = patchOf(call);
    return {
      category: 'file_change',
      title: `${title} wants to change files`,
      reason,
      file_changes: files.map((file) => ({ ...file, kind: call.kind })),
      ...(patch ? { patch } : { tool_input: unlessEmpty(call.rawInput) }),
    };
  }
  return {
    category: call.kind === 'fetch' ? 'network_permission' : 'other',
    title: `${title} wants to use a tool, which it describes as: ${call.title ?? call.kind ?? 'nothing'}`,
    reason,
    command_display,
    tool: call.name ?? undefined,
    tool_input: unlessEmpty(call.rawInput),
    locations: files.length > 0 ? files : undefined,
  };
}

/** An agent's own diff has the true line numbers, where the protocol's may hold only a fragment. */
function patchOf(call: ToolCall): string {
  const [path, ...others] = pathsOf(call);
  const { diff } = call.rawInput;
  if (typeof diff === 'string' && others.length === 0 && /^@@/m.test(diff)) {
    return withHeader(path, diff.slice(diff.search(/^@@/m)));
  }
  return diffsOf(call)
    .map(({ path, oldText, newText }) => withHeader(path, compare(oldText ?? '', newText)))
    .join('');
}

function compare(before: string, after: string): string {
  const options = { maxEditLength: MAX_COMPARED_LINES, headerOptions: OMIT_HEADERS };
  return (
    createTwoFilesPatch('', '', before, after, undefined, undefined, options) ??
    `@@ the whole file @@\n${marked('-', before)}${marked('+', after)}`
  );
}

const marked = (mark: string, text: string): string =>
  text.replaceAll(/[^\n]*\n|[^\n]+/g, (line) => `${mark}${line.replace(/\n$/, '')}\n`);

const withHeader = (path: string | undefined, hunks: string): string =>
  `--- ${path}\n+++ ${path}\n${hunks}`;

const unlessEmpty = (input: object): object | undefined =>
  Object.keys(input).length > 0 ? input : undefined;
