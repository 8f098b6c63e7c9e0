import type { Diff, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { orAbsent } from '../model-list.js';
import type { AcpAgent } from './agent.js';

/** All that is known of a tool call. An agent tells it in pieces. */
export interface ToolCall extends ToolCallUpdate {
  readonly rawInput: Readonly<Record<string, unknown>>;
}

const text = orAbsent(z.string());
const anyObject = z.record(z.string(), z.unknown()).catch({});
const commandInput = z.object({ command: text, workdir: text, directory: text, cwd: text });

/** A field that is left out or null keeps its value. */
export function withUpdate(known: ToolCall | undefined, update: ToolCallUpdate): ToolCall {
  const given = Object.entries(update).filter(([, value]) => value != null);
  return {
    ...known,
    ...Object.fromEntries(given),
    toolCallId: update.toolCallId,
    rawInput: { ...known?.rawInput, ...anyObject.parse(update.rawInput) },
  };
}

/** A title is often the model's own description, so it counts only for an agent known not to do that. */
export const commandOf = (call: ToolCall, { commandIsTitle }: AcpAgent): string | undefined =>
  commandIsTitle && call.kind === 'execute'
    ? (call.title ?? undefined)
    : commandInput.parse(call.rawInput).command;

export function folderOf(call: ToolCall): string | undefined {
  const { workdir, directory, cwd } = commandInput.parse(call.rawInput);
  return workdir ?? directory ?? cwd;
}

export const diffsOf = ({ content }: ToolCall): Diff[] =>
  (content ?? []).filter((part) => part.type === 'diff');

export const pathsOf = (call: ToolCall): string[] => [
  ...new Set([...(call.locations ?? []), ...diffsOf(call)].map(({ path }) => path)),
];

export const textOf = ({ content }: ToolCall): string =>
  (content ?? [])
    .flatMap((part) =>
      part.type === 'content' && part.content.type === 'text' ? part.content.text : [],
    )
    .join('\n');

/** True only if the call names every file that it changes, and a move has two. */
export const changesFiles = (call: ToolCall): boolean =>
  call.kind === 'move'
    ? pathsOf(call).length > 1
    : (call.kind === 'edit' || call.kind === 'delete') && pathsOf(call).length > 0;
