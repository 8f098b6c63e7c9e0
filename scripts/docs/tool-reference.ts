import { fileURLToPath } from 'node:url';
import { connectBridge } from '../../bridge/socket/client.js';
import { createLog } from '../../cli/log.js';
import { describeTool, type JsonSchema } from '../../mcp/describe-tool.js';
import type { Tool } from '../../mcp/tool.js';
import { createToolTable } from '../../mcp/tool-table.js';
import type { Flags } from '../../settings/flags.js';
import { readServeSettings } from '../../settings/read-serve-settings.js';
import { table } from './markdown-table.js';

/** An index and a section for each tool, from the same table that the server lists. */
export async function toolReference() {
  const all = await toolsWith(EVERYTHING);
  const needs = new Map(all.map(({ name }) => [name, [] as string[]]));
  for (const flag of Object.keys(EVERYTHING)) {
    const left = (await toolsWith({ ...EVERYTHING, [flag]: undefined })).map(({ name }) => name);
    for (const [name, flags] of needs) if (!left.includes(name)) flags.push(`\`--${flag}\``);
  }
  const index = all.map(({ name, hints }) => [
    `[\`${name}\`](#${name})`,
    needs.get(name)!.join(' '),
    Object.entries(HINTS)
      .flatMap(([hint, word]) => (hints[hint] ? word : []))
      .join(', '),
  ]);
  return [table(['Tool', 'Listed with', 'Hints'], index), ...all.map(section)].join('\n\n');
}

const EVERYTHING = {
  binary: true,
  agents: 'codex',
  extras: true,
  command: ['test=npm test'],
  git: true,
  write: true,
};
const HINTS = {
  readOnly: 'read-only',
  destructive: 'destructive',
  idempotent: 'idempotent',
  openWorld: 'open world',
};

/** No tool is run, so the folder stays unread and the Bridge uncalled. */
function toolsWith(flags: Flags) {
  const dirs = [fileURLToPath(new URL('.', import.meta.url))];
  const { server, hostedBridge } = readServeSettings({ ...flags, dirs, write: true }, {});
  const bridge = hostedBridge && connectBridge({ ...hostedBridge, timeoutMs: 0 });
  return createToolTable(server, bridge, createLog('ERROR'));
}

function section(tool: Tool) {
  const { name, description, inputSchema, outputSchema } = describeTool(tool);
  const args = argumentRows(inputSchema as JsonSchema);
  return [
    `## ${name}`,
    asText(description),
    ...(args.length > 0 ? [table(['Argument', 'Type', 'Default', 'Meaning'], args)] : []),
    `Result: ${fieldList(outputSchema as JsonSchema)}.`,
  ].join('\n\n');
}

function argumentRows(schema: JsonSchema, prefix = ''): string[][] {
  return fieldsOf(schema).flatMap(([name, field]) => {
    const path = `${prefix}${name}`;
    const fallback = field.default === undefined ? '' : `\`${JSON.stringify(field.default)}\``;
    const row = [
      `\`${path}\``,
      typeOf(field),
      schema.required?.includes(name) ? 'required' : fallback,
      asText(field.description),
    ];
    return [row, ...argumentRows(field, `${path}.`), ...argumentRows(itemsOf(field), `${path}[].`)];
  });
}

function typeOf(field: JsonSchema): string {
  if (field.enum) return field.enum.map((value) => `\`${value}\``).join(', ');
  if (field.type === 'array') return `${typeOf(itemsOf(field))}[]`;
  const type = [field.type].flat().find((name) => name !== 'null');
  if (field.maximum !== undefined) return `${type}, ${field.minimum} to ${field.maximum}`;
  return field.minimum === undefined ? `${type}` : `${type} ≥ ${field.minimum}`;
}

const fieldList = (schema: JsonSchema): string =>
  fieldsOf(schema)
    .map(([name, field]) => {
      const inner = fieldList(field.type === 'array' ? itemsOf(field) : field);
      return `\`${name}${field.type === 'array' ? '[]' : ''}\`${inner && ` (${inner})`}`;
    })
    .join(', ');

/** A nullable field is described by its other option. */
const fieldsOf = ({ properties = {} }: JsonSchema) =>
  Object.entries(properties as Record<string, JsonSchema>).map(
    ([name, field]) => [name, { ...field.anyOf?.[0], ...field }] as const,
  );

/** Descriptions hold globs, whose stars Markdown would take for emphasis. */
const asText = (description = '') =>
  description.replace(/`[^`]*`|\*/g, (match) => (match === '*' ? '\\*' : match));

const itemsOf = (field: JsonSchema) => (field.items ?? {}) as JsonSchema;
