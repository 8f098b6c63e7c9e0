import { type Step, script, step } from '../../support/model-endpoint.js';

/** Has Codex hand `steps` to a subagent and wait for it. */
export const delegate = (...steps: Step[]) => [
  step.tool(
    'spawn_agent',
    { task_name: 'helper', fork_turns: 'none', message: script(...steps) },
    'collaboration',
  ),
  step.tool('wait_agent', {}, 'collaboration'),
];
