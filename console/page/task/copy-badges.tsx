import type { VNode } from 'preact';
import type { Isolation } from '../../../contract/copies.js';
import { Badge } from '../parts.js';

/** Whether an isolated task's work is in the workdir, and whether its copy is still there. */
export function CopyBadges({ task }: { task: Isolation }): VNode {
  const notWhole = task.partly_applied ? 'partly_applied' : 'not_applied';
  return (
    <>
      <Badge status={task.applied ? 'applied' : notWhole} />{' '}
      {task.discarded && <Badge status="discarded" />}
    </>
  );
}
