import { runInNewContext } from 'node:vm';
import parse from 'shell-quote/parse.js';
import { codeBlocksOf } from './pages.js';

/** One server, and the calls that a page shows below the line that starts it. */
export interface Example {
  readonly line: string;
  readonly env: Record<string, string>;
  readonly args: string[];
  readonly calls: { tool: string; args: unknown; reply: unknown }[];
}

const START = /^((?:\w+=(?:'.*?'|\S+) )*)serverfs (~\/app\b.*)$/m;
const CALL = /^(\w+)\(((?:.|\n(?!\/\/))*)\);\n\/\/=>(.*\n(?:\/\/.*\n)*)/gm;

/** Reads the examples of a page, in the form that CONTRIBUTING.md describes. */
export function readExamples(page: string): Example[] {
  const examples: Example[] = [];
  for (const { language, code } of codeBlocksOf(page)) {
    const start = language === 'sh' && START.exec(code);
    if (start) {
      const [line, variables = '', args = ''] = start;
      const env = Object.fromEntries(wordsOf(variables).map((word) => word.split(/=(.*)/)));
      examples.push({ line, env, args: wordsOf(args), calls: [] });
    }
    if (!code.includes('//=>')) continue;
    const example = examples.at(-1);
    if (!example) throw new Error(`No line such as \`serverfs ~/app\` stands above:\n${code}`);
    example.calls.push(...callsIn(code));
  }
  return examples.filter(({ calls }) => calls.length > 0);
}

function callsIn(code: string): Example['calls'] {
  const rest = code.replaceAll(CALL, '').trim();
  if (rest) throw new Error(`This is no call with a reply:\n${rest}`);
  return [...code.matchAll(CALL)].map(([, tool = '', args = '', reply = '']) => ({
    tool,
    args: evaluate(args || '{}'),
    reply: evaluate(reply.replaceAll(/^\/\//gm, '')),
  }));
}

/** Without a trailing comment. */
const wordsOf = (line: string) => parse(line).filter((word) => typeof word === 'string');

const evaluate = (literal: string): unknown =>
  JSON.parse(runInNewContext(`JSON.stringify(${literal})`));
