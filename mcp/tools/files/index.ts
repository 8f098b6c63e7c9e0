import type { Bridge } from '../../../contract/bridge.js';
import type { Log } from '../../../contract/log.js';
import type { ServerSettings } from '../../../settings/settings.js';
import type { Tool } from '../../tool.js';
import { withTaskId } from '../in-copy.js';
import { listDirectoryTool, listWorkdirsTool, statFileTool } from './browse.js';
import { changePathsTool } from './change-paths.js';
import { listChangesTool, undoChangeTool } from './changes.js';
import { createDirectoryTool, deleteDirectoryTool, deleteFileTool } from './create-and-delete.js';
import { downloadBinaryFileTool } from './download.js';
import { editTextFilesTool, editTextFileTool } from './edit.js';
import { readTextFilesTool, readTextFileTool } from './read.js';
import { copyFileTool, movePathTool } from './relocate.js';
import { findFilesTool, searchTextTool } from './search.js';
import { uploadBinaryFileTool } from './upload.js';
import { viewImageTool } from './view-image.js';
import { createTextFileTool } from './write-text.js';

/** The file tools that `settings` call for, in the order that clients list them. */
export function createFileTools(settings: ServerSettings, log: Log, bridge?: Bridge): Tool[] {
  const { toolGroups } = settings;
  const makers: ((settings: ServerSettings, log: Log, bridge?: Bridge) => Tool)[] = [
    listWorkdirsTool,
    listDirectoryTool,
    findFilesTool,
    searchTextTool,
    readTextFileTool,
    statFileTool,
    createTextFileTool,
    editTextFileTool,
    deleteFileTool,
    createDirectoryTool,
    deleteDirectoryTool,
    ...(toolGroups.has('binary') ? [downloadBinaryFileTool, uploadBinaryFileTool] : []),
    ...(toolGroups.has('extraFiles')
      ? [
          readTextFilesTool,
          movePathTool,
          copyFileTool,
          changePathsTool,
          editTextFilesTool,
          listChangesTool,
          undoChangeTool,
        ]
      : []),
    ...(toolGroups.has('extraFiles') && toolGroups.has('binary') ? [viewImageTool] : []),
  ];
  return makers.map((make) =>
    make === listChangesTool
      ? make(settings, log, bridge)
      : withTaskId((each) => make(each, log, bridge), settings, bridge),
  );
}
