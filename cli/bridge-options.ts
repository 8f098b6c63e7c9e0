import type { Command } from 'commander';
import { withStateOptions } from './options.js';

/** The three ways to say which Bridge is meant. */
export const withBridgeOptions = (command: Command): Command =>
  withStateOptions(command).option('--config <file>', "read the Bridge's settings from JSON");
