import { execa } from 'execa';
import { expect, test } from 'vitest';

test("the README's demo runs a task on a chosen model, undoes it, and applies the work of the agent whose check passed", async () => {
  const { stdout } = await execa('npm', ['run', '--silent', 'demo']);
  const model = /with model (\S+)/.exec(stdout)?.[1];
  for (const line of [
    "The model's replies are scripted",
    'tools, with Codex 0.',
    'Status: succeeded',
    `The endpoint was asked for: ${model}\n`,
    '+Hello from Codex',
    '+- [x] Say hello',
    'hello.txt is gone',
    '.env: Permission denied',
    'taxes.txt: No such file or directory',
    'todo.md reads: - [ ] Say hello',
    'claude changed sum.sh, and failed in round 2',
    'codex changed sum.sh, and succeeded in round 1',
    'sum.sh reads: echo $(($1 + $2))',
  ]) {
    expect(stdout).toContain(line);
  }
});
