import type { SessionHost } from './runtime.js';

export const warnModelChanged = (host: SessionHost, from: string, to: string): void =>
  host.warn('model_changed', `The provider answered with the model ${to} in place of ${from}.`);

export const warnMcpServerFailed = (host: SessionHost, name: string, cause?: string): void =>
  host.warn(
    'mcp_server_failed',
    `The agent's MCP server ${name} did not start, so it works without those tools.${cause ? ` ${cause}` : ''}`,
  );
