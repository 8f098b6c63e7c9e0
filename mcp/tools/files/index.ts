import { type Tool, type ToolContext } from '../../tool.js';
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

/** The file tools that the settings call for, in the order that clients list them. */
export function createFileTools(context: ToolContext): Tool[] {
  const { toolGroups } = context;
  const makers = [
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
    make === listChangesTool ? make(context) : withTaskId(make, context),
  );
}
