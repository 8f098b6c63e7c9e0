import type { Bridge } from '../../contract/bridge.js';
import type { BridgeSettings } from '../../settings/settings.js';
import { printLine } from '../print-line.js';

/** Prints the remedy for each wanted agent that cannot run. The file tools work without them. */
export async function reportMissingAgents(bridge: Bridge, settings: BridgeSettings): Promise<void> {
  // The call fails when the server stops first, and then there is nobody to tell.
  const listed = await bridge.call('runtime.list', {}).catch(() => undefined);
  for (const { name, available, detail } of listed?.runtimes ?? []) {
    if (!available && name in settings.runtimes) {
      printLine(detail ?? `${name} is unavailable. Run \`serverfs doctor\` to see why.`);
    }
  }
}
