import type { VNode } from 'preact';
import type { Isolation } from '../../../contract/copies.js';
import { Badge } from '../parts.js';

function standingOf({ applied, partly_applied, nothing_to_apply }: Isolation): string {
  if (partly_applied) return 'partly_applied';
  if (applied) return 'applied';
  return nothing_to_apply ? 'nothing_to_apply' : 'not_applied';
}

/** Whether an isolated task's work is in the workdir, and whether its copy is still there. */
export function CopyBadges({ task }: { task: Isolation }): VNode {
  // A command only visits a copy.
  if (task.applied === undefined) return <>in the copy of {task.in_copy_of}</>;
  return (
    <>
      <Badge status={standingOf(task)} /> {task.discarded && <Badge status="discarded" />}
    </>
  );
}
