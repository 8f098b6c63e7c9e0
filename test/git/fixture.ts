import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { gitIn, IDENTITY } from '../support/git.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { serveWorkdir, type WorkdirOptions } from '../support/served-workdir.js';

type Files = Record<string, string | Uint8Array>;

/** A repository on the branch `main`, with `files` as its first commit if there are any. */
export function createRepository(files: Files = {}, root = scratch(), ...options: string[]) {
  mkdirSync(root, { recursive: true });
  const git = gitIn(root);
  const write = (more: Files) => writeFiles(root, more);
  function commitAll(message: string, more: Files = {}) {
    write(more);
    git('add', '--all');
    git('commit', '--message', message);
  }
  git('init', '--template=', '--initial-branch=main', ...options);
  if (Object.keys(files).length > 0) commitAll('First', files);
  return { root, git, write, commitAll };
}

/** Serves `root` with the git tools, for a user whose home holds only a git identity. */
export async function serveGit(root: string, options: WorkdirOptions = {}) {
  const home = scratch({ '.gitconfig': IDENTITY });
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of Object.keys(process.env).filter((one) => /^(GIT|XDG)_/.test(one))) {
    vi.stubEnv(name, undefined);
  }
  vi.stubEnv('HOME', home);
  for (const name of ['SSH_AUTH_SOCK', 'GNUPGHOME']) vi.stubEnv(name, undefined);
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  const server = {
    toolGroups: new Set(['git', 'gitCommit', 'gitPush', 'extraFiles'] as const),
    ...options.server,
  };
  const served = await serveWorkdir({}, { ...options, root, server });
  return {
    ...served,
    home,
    inspect: (view: string, args = {}) => served.call('inspect_git', { view, ...args }),
    commit: (...paths: string[]) => served.call('commit_changes', { paths, message: 'Change' }),
    refuse: (...paths: string[]) => served.fail('commit_changes', { paths, message: 'Change' }),
  };
}

export async function serveRepository(files: Files = {}, options?: WorkdirOptions) {
  const repository = createRepository(files);
  return { ...repository, ...(await serveGit(repository.root, options)) };
}

/** A program that only records that it ran. */
export function createWitness() {
  const folder = scratch();
  const program = join(folder, 'witness');
  writeFiles(folder, { witness: `#!/bin/sh\n: > ${folder}/ran\nexit 1\n` });
  chmodSync(program, 0o755);
  return { program, hasRun: () => existsSync(join(folder, 'ran')) };
}

export const pathsIn = ({ files }: { files: { path: string }[] }) => files.map(({ path }) => path);

/** Whether the git on PATH can keep refs in a reftable, as Debian 12's cannot. */
export const hasReftable = Number(/ 2\.(\d+)/.exec(gitIn('/')('version'))?.[1]) >= 45;

export function writeHooks(folder: string, hooks: Record<string, string>) {
  for (const [event, line] of Object.entries(hooks)) {
    writeFiles(folder, { [event]: `#!/bin/sh\n${line}\n` });
    chmodSync(join(folder, event), 0o755);
  }
}
