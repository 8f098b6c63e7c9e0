import { createRequire } from 'node:module';
import { delimiter, dirname, isAbsolute } from 'node:path';

type Variables = Readonly<Record<string, string>>;

/** Runs this installation. Without `--`, Node would take an `--env-file` for its own. */
export const serverfsCommand = (...args: string[]): string[] => [
  process.execPath,
  '--',
  createRequire(import.meta.url).resolve('#main'),
  ...args,
];

/** This shell's PATH finds the agents. Some of them are scripts that must find Node in turn. */
export function serviceVariables(): Variables & { readonly PATH: string } {
  const { PATH = '', XDG_STATE_HOME } = process.env;
  const folders = [...PATH.split(delimiter), dirname(process.execPath)];
  return {
    PATH: [...new Set(folders.filter((folder) => isAbsolute(folder)))].join(delimiter),
    ...(XDG_STATE_HOME && { XDG_STATE_HOME }),
  };
}

export const bridgeUnit = (command: readonly string[], variables: Variables): string =>
  serviceUnit(
    'ServerFS Agent Bridge',
    command,
    variables,
    '# Optional: variables for the agents, such as a proxy or an API key.',
    'EnvironmentFile=-%E/serverfs-agent-bridge/provider.env',
  );

/** The text of a systemd user unit that runs `command`. */
export function serviceUnit(
  description: string,
  command: readonly string[],
  variables: Variables,
  ...moreLines: string[]
): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  return `[Unit]
Description=${description}
# It never gives up, since a workdir may be mounted long after the boot.
StartLimitIntervalSec=0

[Service]
Type=exec
# The colon keeps systemd from expanding a $ in a path.
ExecStart=:${command.map(quote).join(' ')}
Environment=${assignments.map(quote).join(' ')}
${moreLines.map((line) => `${line}\n`).join('')}Restart=always
RestartSec=5
# When the kernel kills a task for its memory, the other processes go on.
OOMPolicy=continue
# After a crash, each agent's guard gets SIGTERM and time to free its workdir before SIGKILL.
KillMode=control-group
TimeoutStopSec=90

[Install]
WantedBy=default.target
`;
}

/** One word of a unit file, as systemd.syntax(7) has it. `%` would start a specifier. */
function quote(word: string): string {
  if (/^[\w/.,:=@+-]+$/.test(word)) return word;
  const escaped = word
    .replace(/["\\]/g, '\\$&')
    .replace(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replaceAll('%', '%%');
  return `"${escaped}"`;
}
