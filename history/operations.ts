// The tools import this at their first write, which keeps the history and SQLite out of start-up.

export { History } from './history.js';
export { listChanges, mergeLists } from './list.js';
export { recordWrite } from './record-write.js';
export { workdirOfChange } from './undo/find-workdir.js';
export { findChange, undoNow } from './undo/undo.js';
