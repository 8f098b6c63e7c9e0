import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/start-server.js';
import { becomeUser } from '../support/users.js';

/** Every made-up secret has this in it. */
export const SECRET = 'made-up-secret';

interface Options {
  /** By their paths from the home folder. The workdirs are `app` and `other`. */
  files?: Record<string, string>;
  /** `{home}` stands for the home folder. */
  env?: Record<string, string>;
  /** A shell line that runs in `app` before the server starts. */
  before?: string;
  user?: string;
  args?: string[];
}

/** A real server whose one command is a shell, for a user with made-up secrets. */
export async function startSite({
  files,
  env = {},
  before,
  user = 'root',
  args = [],
}: Options = {}) {
  const home = scratch({
    'app/README': 'app\n',
    'app/.env': `KEY=${SECRET}\n`,
    'other/plan.txt': SECRET,
    '.ssh/id_ed25519': SECRET,
    'Documents/tax.txt': SECRET,
    '.gitconfig': `[user]\nname = Ada\nemail = ada@example.com\n[http]\nextraHeader = ${SECRET}\n`,
    ...files,
  });
  for (const [path, content] of Object.entries(files ?? {})) {
    if (content.startsWith('#!')) chmodSync(join(home, path), 0o755);
  }
  const app = join(home, 'app');
  const outside = (line: string) =>
    execaSync('sh', ['-ec', line], {
      cwd: app,
      extendEnv: false,
      env: { HOME: home, PATH: '/usr/bin:/bin' },
    }).stdout;
  if (before) outside(before);
  const given = Object.entries(env).map(([name, value]) => [
    name,
    value.replaceAll('{home}', home),
  ]);
  const server = await startServer(
    [app, join(home, 'other'), '--write', '--command', 'sh=sh -c ...', ...args],
    {
      env: {
        HOME: home,
        PATH: '/usr/bin:/bin',
        AWS_SECRET_ACCESS_KEY: SECRET,
        ...Object.fromEntries(given),
      },
      launcher: becomeUser(user, home),
    },
  );
  const run = (line: string, more = {}) =>
    server.call('run_command', { workdir: 'app', name: 'sh', args: [line], ...more });
  return {
    ...server,
    app,
    outside,
    run,
    /** What the line printed. */
    sh: async (line: string): Promise<string> => (await run(line)).output,
    read: (path: string) => readFileSync(join(home, path), 'utf8'),
  };
}
