// The tools import this at their first call, which keeps the whole folder out of start-up.

export { withSharedLease } from '../leases/lease.js';
export { checkAll } from './check-all.js';
export { checkPath } from './check-path.js';
export { describePath } from './describe.js';
export { viewPicture } from './documents.js';
export { download } from './download.js';
export { assertChangeable } from './filters.js';
export { listDirectory } from './list.js';
export { locate, locateNew, locateReadable, locateThroughLinks } from './locate.js';
export { findFiles } from './search/find.js';
export { searchText } from './search/search.js';
export { editFiles, previewEdits } from './text/edit.js';
export { encodingNamed } from './text/encoding-named.js';
export { readPage } from './text/read.js';
export { listTree } from './tree.js';
export { changePaths, pathsToRecord } from './write/change-paths.js';
export { copyFile } from './write/copy.js';
export { createDirectory, createParents, deleteDirectory } from './write/directories.js';
export { createFile, deleteFile, replaceFile } from './write/files.js';
export { movePath } from './write/move.js';
export { planChanges } from './write/plan-changes.js';
