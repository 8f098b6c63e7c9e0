import type { Command } from 'commander';
import { addBridgeCommand } from './bridge.js';
import { addChangesCommand } from './changes.js';
import { addChartCommand } from './chart.js';
import { addClientsCommand } from './clients.js';
import { addConsoleCommand } from './console.js';
import { addDoctorCommand } from './doctor.js';
import { addIngressCommand } from './ingress.js';
import { addInitCommand } from './init.js';
import { addRecoverCommand } from './recover.js';
import { addServeCommand } from './serve.js';
import { addTasksCommand } from './tasks.js';
import { addTunnelCommand } from './tunnel.js';

/** In the order of `--help`. Each command loads its work only when it runs. */
export const COMMANDS: readonly ((program: Command) => void)[] = [
  addServeCommand,
  addInitCommand,
  addBridgeCommand,
  addTasksCommand,
  addChangesCommand,
  addClientsCommand,
  addRecoverCommand,
  addDoctorCommand,
  addTunnelCommand,
  addIngressCommand,
  addChartCommand,
  addConsoleCommand,
];
