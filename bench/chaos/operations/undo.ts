import assert from 'node:assert/strict';
import type { Operation } from '../trial.js';
import { runCommand } from './follow-task.js';
import { disturbMove, MOVE } from './move.js';
import { CHANGES, readTree, writeProject } from './project.js';

const undoing = (redo: boolean): Operation => ({
  ...MOVE,
  async run(trial) {
    const { workdir, deployment } = trial.site;
    writeProject(workdir);
    const original = readTree(workdir);
    const task_id = await runCommand(trial.site, CHANGES);
    const changed = readTree(workdir);
    assert('a-first' in changed, 'the task did not make its changes');
    if (redo) await deployment.server.call('undo_agent_task', { task_id });

    return disturbMove(trial, {
      tool: 'undo_agent_task',
      args: { task_id, redo },
      goal: redo ? changed : original,
      back: { task_id, redo: !redo },
    });
  },
});

export const undo = undoing(false);
export const redo = undoing(true);
