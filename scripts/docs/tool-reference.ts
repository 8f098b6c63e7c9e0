import { inputSchemaOf, outputSchemaOf } from '../../mcp/describe-tool.js';
import type { Tool } from '../../mcp/tool.js';
import { type Argument, argumentsOf, resultFieldsOf } from './schema-fields.js';
import { toolsBySwitch } from './tools-by-switch.js';

/** A section for each tool, from the same table that the server lists. */
export async function toolReference() {
  const groups = [...(await toolsBySwitch())].map(
    ([switches, tools]) => [switches, tools.filter(isForModels)] as const,
  );
  const all = groups.flatMap(([, tools]) => tools);
  const common = commonTexts(all.flatMap((tool) => argumentsOf(inputSchemaOf(tool))));
  const results = new Map(all.map((tool) => [resultOf(tool), tool.name]));
  return [
    '## Common arguments',
    [...common].map(([name, text]) => `- \`${name}\`: ${asText(text)}`).join('\n'),
    ...groups.flatMap(([switches, tools]) => [
      switches ? `## With ${switches}` : '## Always listed',
      ...tools.flatMap((tool) => section(tool, common, results)),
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

function section(tool: Tool, common: Map<string, string>, results: Map<string, string>) {
  const args = argumentsOf(inputSchemaOf(tool));
  const explained = args.filter(({ name, text }) => text && common.get(name) !== text);
  const others = args.filter((argument) => !explained.includes(argument));
  const lines = [
    ...(others.length > 0 ? [others.map(({ signature }) => signature).join(', ')] : []),
    ...explained.map(({ signature, text }) => `${signature}: ${asText(text)}`),
  ];
  const result = resultOf(tool, (fields) => {
    const other = results.get(fields);
    return other ? `as from ${other}` : fields;
  });
  return [
    `### ${tool.name}`,
    asText(tool.description),
    ...(lines.length > 0 ? [lines.map((line) => `- ${line}`).join('\n')] : []),
    `Result: ${result}.`,
  ];
}

const resultOf = (tool: Tool, shorten = (fields: string) => fields) =>
  resultFieldsOf(outputSchemaOf(tool), shorten);

/** Descriptions hold globs, whose stars Markdown would take for emphasis. */
const asText = (description = '') =>
  description.replace(/`[^`]*`|\*/g, (match) => (match === '*' ? '\\*' : match));
