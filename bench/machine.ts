import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { availableParallelism, cpus, loadavg, release, totalmem } from 'node:os';
import { rgPath } from '@vscode/ripgrep';
import { VERSION } from '../contract/versions.js';

const outputOf = (file: string, ...args: string[]) =>
  execFileSync(file, args, { encoding: 'utf8' }).trim();

/** What a reader needs to know beside the figures, as a Markdown list. */
export function describeMachine(root: string): string {
  const manifestOf = (name: string) =>
    createRequire(import.meta.url)(`../node_modules/${name}/package.json`);
  const versionOf = (name: string) => manifestOf(name).version;
  const [ripgrep] = /ripgrep \S+/.exec(outputOf(rgPath, '--version'))!;
  const machine = [
    `${availableParallelism()} cores of ${cpus()[0]?.model}`,
    `${Math.round(totalmem() / 2 ** 30)} GiB`,
    `Linux ${release()}`,
    `files on ${outputOf('df', '--output=fstype', root).split('\n')[1]}`,
    `load average ${loadavg()[0]?.toFixed(2)} at the start`,
  ];
  const versions = [
    `ServerFS ${VERSION}`,
    `Node ${process.versions.node}`,
    `server-filesystem ${versionOf('@modelcontextprotocol/server-filesystem')}`,
    `Codex ${versionOf('@openai/codex')}`,
    `Claude Code ${manifestOf('@anthropic-ai/claude-agent-sdk').claudeCodeVersion}`,
    ripgrep,
    outputOf('git', '--version').replace('version ', ''),
  ];
  return `- Machine: ${machine.join(', ')}.\n- Versions: ${versions.join(', ')}.`;
}
