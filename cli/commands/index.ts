import type { Command } from 'commander';
import { addServeCommand } from './serve.js';

/** In the order of `--help`. */
export const COMMANDS: readonly ((program: Command) => void)[] = [
  addServeCommand,
  // Each command loads its work only when it runs.
];
