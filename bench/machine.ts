import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { availableParallelism, cpus, loadavg, release, totalmem } from 'node:os';
import { rgPath } from '@vscode/ripgrep';
import { VERSION } from '../contract/versions.js';

/** What a reader needs to know beside the figures, as a Markdown list. */
export function describeMachine(): string {
  const versionOf = (name: string) =>
    createRequire(import.meta.url)(`${name}/package.json`).version;
  const [ripgrep] = /ripgrep \S+/.exec(execFileSync(rgPath, ['--version'], { encoding: 'utf8' }))!;
  const machine = [
    `${availableParallelism()} cores of ${cpus()[0]?.model}`,
    `${Math.round(totalmem() / 2 ** 30)} GiB`,
    `Linux ${release()}`,
    `load average ${loadavg()[0]?.toFixed(2)} at the start`,
  ];
  const versions = [
    `ServerFS ${VERSION}`,
    `Node ${process.versions.node}`,
    `server-filesystem ${versionOf('@modelcontextprotocol/server-filesystem')}`,
    `Codex ${versionOf('@openai/codex')}`,
    ripgrep,
  ];
  return `- Machine: ${machine.join(', ')}.\n- Versions: ${versions.join(', ')}.`;
}
