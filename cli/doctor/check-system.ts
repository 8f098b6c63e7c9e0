import { release } from 'node:os';
import { execa } from 'execa';
import { messageOf } from '../../contract/errors.js';
import { isProcMounted, supportsOpenat2, supportsSubreaper } from '../../linux/features.js';
import { type Finding, fail, ok, warn } from './finding.js';

const REINSTALL = 'Install serverfs again on this machine, without --omit=optional.';

export function checkKernel(withAgents: boolean): Finding[] {
  if (!isProcMounted()) {
    return [fail('kernel', '/proc is not mounted.', 'Mount it: files are reached through it.')];
  }
  try {
    return [checkOpenat2(), ...(withAgents ? [checkSubreaper()] : [])];
  } catch (error) {
    return [fail('kernel', `system calls cannot be made: ${firstLine(error)}`, REINSTALL)];
  }
}

export async function checkRipgrep(): Promise<Finding> {
  try {
    const { rgPath } = await import('@vscode/ripgrep');
    const { stdout } = await execa(rgPath, ['--version'], { timeout: 10_000 });
    return ok('ripgrep', /\d[\w.]+/.exec(stdout)?.[0] ?? 'runs');
  } catch (error) {
    return fail('ripgrep', `search cannot run: ${firstLine(error)}`, REINSTALL);
  }
}

const checkOpenat2 = (): Finding =>
  supportsOpenat2()
    ? ok('openat2', `Linux ${release()} confines paths`)
    : warn(
        'openat2',
        `Linux ${release()} lacks it or forbids it, so paths are opened one name at a time.`,
        'That is as safe but slower. Use Linux 5.6 or later, and a seccomp profile that allows it.',
      );

const checkSubreaper = (): Finding =>
  supportsSubreaper()
    ? ok('subreaper', "a guard can end an agent's whole process tree")
    : fail(
        'subreaper',
        'the kernel refuses prctl, so no agent can be started under a guard.',
        'Run the Bridge outside the sandbox or seccomp profile that forbids it.',
      );

const firstLine = (error: unknown): string => messageOf(error).replace(/\n.*/s, '');
