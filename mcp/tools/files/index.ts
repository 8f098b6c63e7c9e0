import type { Log } from '../../../contract/log.js';
import type { ServerSettings } from '../../../settings/settings.js';
import type { Tool } from '../../tool.js';
import { listDirectoryTool, listWorkdirsTool, statFileTool } from './browse.js';
import { readTextFilesTool, readTextFileTool } from './read.js';

/** The file tools that `settings` call for, in the order that clients list them. */
export function createFileTools(settings: ServerSettings, log: Log): Tool[] {
  const makers: ((settings: ServerSettings, log: Log) => Tool)[] = [
    listWorkdirsTool,
    listDirectoryTool,
    readTextFileTool,
    statFileTool,
    ...(settings.extras ? [readTextFilesTool] : []),
  ];
  return makers.map((make) => make(settings, log));
}
