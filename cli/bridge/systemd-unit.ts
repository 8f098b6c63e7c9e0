/** The text of a systemd user unit that runs the Bridge as `command`. */
export function systemdUnit(
  command: readonly string[],
  variables: Readonly<Record<string, string>>,
): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  return `[Unit]
Description=ServerFS Agent Bridge

[Service]
Type=exec
# The colon keeps systemd from expanding a $ in a path.
ExecStart=:${command.map(quote).join(' ')}
Environment=${assignments.map(quote).join(' ')}
# Optional: variables for the agents, such as a proxy or an API key.
EnvironmentFile=-%E/serverfs-agent-bridge/provider.env
Restart=on-failure
RestartSec=2
# Status 2 is a bad setting, which a restart does not mend.
RestartPreventExitStatus=2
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
