import { inputSchemaOf, outputSchemaOf } from '../../mcp/describe-tool.js';
import type { Tool } from '../../mcp/tool.js';
import { type Argument, argumentsOf, resultFieldsOf } from './schema-fields.js';
import { toolsBySwitch } from './tools-by-switch.js';

/** The tool under which each text first stood. */
type Told = Map<string, string>;

/** A section for each tool, from the same table that the server lists. */
export async function toolReference() {
  const groups = [...(await toolsBySwitch())].map(
    ([switches, tools]) => [switches, tools.filter(isForModels)] as const,
  );
  const all = groups.flatMap(([, tools]) => tools);
  const common = commonTexts(all.flatMap((tool) => argumentsOf(inputSchemaOf(tool))));
  const told: Told = new Map();
  return [
    '## Common arguments',
    [...common].map(([name, text]) => `- \`${name}\`: ${asText(text)}`).join('\n'),
    ...groups.flatMap(([switches, tools]) => [
      switches ? `## With ${switches}` : '## Always listed',
      ...tools.flatMap((tool) => section(tool, common, told)),
    ]),
  ].join('\n\n');
}

const isForModels = ({ meta }: Tool) => !(meta?.ui as { visibility?: unknown })?.visibility;

/** For each name, the text that it most often has, if over three tools give it that text. */
function commonTexts(args: Argument[]) {
  const uses = ({ name, text }: Argument) =>
    args.filter((other) => other.name === name && other.text === text).length;
  const repeated = args
    .filter((argument) => argument.text && uses(argument) > 3)
    .sort((a, b) => a.name.localeCompare(b.name, 'en') || uses(a) - uses(b));
  return new Map(repeated.map(({ name, text }) => [name, text]));
}

function section(tool: Tool, common: Map<string, string>, told: Told) {
  const args = argumentsOf(inputSchemaOf(tool));
  const explained = args.filter(({ name, text }) => text && common.get(name) !== text);
  const lines = explained.map(({ signature, text }) => `${signature}: ${asText(text)}`);
  const sources = lines.map((line) => toldBefore(told, line, tool.name));
  const repeats = [...new Set(sources)].flatMap((source) =>
    source ? `${listOf(explained.filter((_, i) => sources[i] === source))}: as in ${source}.` : [],
  );
  const items = [
    listOf(args.filter((argument) => !explained.includes(argument))),
    ...lines.filter((_, i) => !sources[i]),
    ...repeats,
  ].filter(Boolean);
  return [
    `### ${tool.name}`,
    asText(tool.description),
    ...(items.length > 0 ? [items.map((item) => `- ${item}`).join('\n')] : []),
    `Result: ${resultOf(tool, told)}.`,
  ];
}

const listOf = (args: Argument[]) => args.map(({ signature }) => signature).join(', ');

/** A shorter text takes less room than a pointer to it. */
const WORDS_WORTH_A_POINTER = 7;

/** The earlier tool that has this text. If there is none, the text is noted as this tool's. */
function toldBefore(told: Told, text: string, tool: string) {
  if (text.split(' ').length < WORDS_WORTH_A_POINTER) return undefined;
  if (!told.has(text)) told.set(text, tool);
  return told.get(text) === tool ? undefined : told.get(text);
}

function resultOf(tool: Tool, told: Told) {
  const shorten = (fields: string) => {
    const source = toldBefore(told, fields, tool.name);
    return source ? `as in ${source}` : fields;
  };
  return resultFieldsOf(outputSchemaOf(tool), shorten);
}

/** Descriptions hold globs, whose stars Markdown would take for emphasis. */
const asText = (description = '') =>
  description.replace(/`[^`]*`|\*/g, (match) => (match === '*' ? '\\*' : match));
