import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { copiesDir } from '../../leases/copy-workspace.js';
import { gitIn } from '../support/git.js';
import { openPuppetBridge, type PuppetOptions, submission } from '../support/puppet-bridge.js';
import { scratch, writeFiles } from '../support/scratch.js';

type Files = Record<string, string | Uint8Array>;

export const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';

const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Tester',
  GIT_COMMITTER_NAME: 'Tester',
  EMAIL: 'tester@example.com',
};

export const SANDBOX_ON = { isOn: true, read: [], write: [], env: [], exemptCommands: [] };

/** Runs a line of shell in `cwd`, as an agent or a user would, with none of this machine's config. */
export const shell = (cwd: string, line: string, more = {}) =>
  execFileSync('sh', ['-ec', line], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
    env: { ...GIT_ENV, ...more },
  });

export function commitAll(folder: string) {
  const git = gitIn(folder);
  git('init', '--quiet', '--initial-branch=main');
  git('add', '--all');
  git('commit', '--quiet', '--message=First');
}

/** The real Bridge on a workdir that holds `files`. The test itself plays the agent. */
export function openCopies(files: Files, options: PuppetOptions = {}, root = scratch()) {
  const app = options.app?.root ?? join(root, 'app');
  writeFiles(app, files);
  const opened = openPuppetBridge(root, { extras: true, ...options });
  const { bridge, puppets, nth, settings } = opened;
  Object.assign(settings.agentEnv, { PATH: process.env.PATH, HOME: join(root, 'home') });
  mkdirSync(join(root, 'home'), { recursive: true });
  onTestFinished(() => bridge.stop());
  const settle = (task_id: string) => bridge.call('task.get', { task_id, wait_seconds: 45 });
  const submit = (more = {}) => bridge.call('task.submit', submission({ isolated: true, ...more }));

  /** An isolated task whose agent is at work. */
  async function begin(more = {}) {
    const launched = nth(puppets.length);
    const { task_id: id } = await submit(more);
    const puppet = await Promise.race([
      launched,
      settle(id).then((view) => Promise.reject(new Error(JSON.stringify(view)))),
    ]);
    puppet.host.started({ sessionId: 'session' });
    const finish = (answer = 'Done.') => (puppet.finish(answer), settle(id));
    return { id, cwd: puppet.task.cwdOnHost!, puppet, finish };
  }

  /** An isolated task that ran a line of shell, or wrote files, and has succeeded. */
  async function work(deed: string | Files, more = {}) {
    const task = await begin(more);
    if (typeof deed === 'string') shell(task.cwd, deed);
    else writeFiles(task.cwd, deed);
    const view = await task.finish();
    expect(view.status).toBe('succeeded');
    return { ...task, view };
  }

  /** As `work`, with the line run where an agent's would be: at the workdir's path, among the mounts. */
  async function inside(line: string, more = {}) {
    const task = await begin(more);
    const { host, task: session } = task.puppet;
    const env = { ...GIT_ENV, HOME: join(root, 'home') };
    const program = host.spawn({
      file: '/bin/sh',
      args: ['-ec', line],
      cwd: session.cwd,
      env,
      joinsOutput: true,
    });
    program.stdin.end();
    const [output, { code }] = await Promise.all([text(program.stdout), program.exited]);
    return { ...task, output, code, view: await task.finish() };
  }

  /** Resolves once no actor is at work on a copy, as one is after a discard has answered. */
  async function rested() {
    for (let after_version; ; ) {
      const report = await bridge.call('bridge.inspect', { after_version, wait_seconds: 20 });
      const children = [...report.children, ...(report.other_children ?? [])];
      if (!children.some(({ live, machine }) => live && machine === 'copy')) return;
      after_version = report.version;
    }
  }

  const on =
    (method) =>
    (task_id: string, more = {}) =>
      bridge.call(method, { task_id, ...more }) as Promise<ReturnType<typeof JSON.parse>>;
  const copies = copiesDir(settings.stateDir);
  return {
    ...opened,
    root,
    app,
    submit,
    settle,
    begin,
    work,
    inside,
    rested,
    apply: on('task.apply'),
    discard: on('task.discard'),
    undo: on('task.undo'),
    diff: on('task.diff'),
    read: (path: string) => readFileSync(join(app, path), 'utf8'),
    has: (path: string) => existsSync(join(app, path)),
    onDisk: () => (existsSync(copies) ? readdirSync(copies) : []),
  };
}

/** Every name, mode, link and byte below a folder. */
export const describeTree = (folder: string) =>
  shell(
    folder,
    "find . -mindepth 1 -printf '%p %y %m %l\\n' | sort; find . -type f -exec sha256sum {} + | sort",
  );

export const refusal = (code: string, text = '') => ({
  code,
  message: expect.stringContaining(text),
});
