import type { MethodName } from '../../contract/methods.js';
import type { Handler } from '../root.js';
import { answerQuestion, cancelTask, respondToApproval } from './answer.js';
import { diffTask, listChangesIn, undoChange, undoTask } from './changes.js';
import { applyTask, discardTask, openCopy } from './copies.js';
import { listTasks } from './list-tasks.js';
import { listModels } from './models.js';
import {
  getTask,
  inspectBridge,
  listWorkdirs,
  readEvents,
  readResult,
  readTaskPath,
} from './reading.js';
import { runCommand } from './run-command.js';
import { runHooks } from './run-hooks.js';
import { listRuntimes } from './runtimes.js';
import { sendMessage } from './send-message.js';
import { submitTask } from './submit.js';

export const HANDLERS: { readonly [M in MethodName]: Handler<M> } = {
  'runtime.list': listRuntimes,
  'runtime.models': listModels,
  'task.submit': submitTask,
  'command.run': runCommand,
  'git.hooks': runHooks,
  'task.get': getTask,
  'task.events': readEvents,
  'task.result.read': readResult,
  'task.approval.respond': respondToApproval,
  'task.question.answer': answerQuestion,
  'task.message.send': sendMessage,
  'task.cancel': cancelTask,
  'task.list': listTasks,
  'task.diff': diffTask,
  'task.undo': undoTask,
  'change.list': listChangesIn,
  'change.undo': undoChange,
  'task.apply': applyTask,
  'task.discard': discardTask,
  'task.copy': openCopy,
  'task.path': readTaskPath,
  'bridge.workdirs': listWorkdirs,
  'bridge.logins': ({ sandboxes }) => ({ logins: [...sandboxes.logins.all] }),
  'bridge.inspect': inspectBridge,
};
