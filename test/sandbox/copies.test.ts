import { expect, test } from 'vitest';
import { shell } from '../copies/fixture.js';
import { step } from '../support/model-endpoint.js';
import { writeFiles } from '../support/scratch.js';
import { USERS } from '../support/users.js';
import { startAgentServer, UNRESTRICTED } from '../tasks/agent-server.js';
import { SECRET } from './site.js';

test.each(USERS)('as %s, the guards hold in a private copy and in what it borrows', async (as) => {
  const env = { SERVERFS_EXTRA_TOOLS: 'true', SERVERFS_COMMAND_SH: 'sh -c ...' };
  const { run, call, workdir } = await startAgentServer('small', { as, env, user: UNRESTRICTED });
  writeFiles(workdir, {
    '.gitignore': '.env\ndata\n.venv\n',
    '.env': SECRET,
    'data/deep/a.key': SECRET,
    '.venv/pyvenv.cfg': '',
    '.venv/deep/a.pem': SECRET,
    'test/.ssh/config': 'public\n',
    '.mcp.json': '{}\n',
  });
  shell(
    workdir,
    'owner=$(stat -c %u .); chown -R "$(id -u)" .; git init -q; git add -A; git commit -qm first; chown -R $owner .',
  );
  const { task_id } = await run([step.shell('touch made')], { isolated: true });
  const sh = async (line: string) =>
    (await call('run_command', { workdir: 'app', task_id, name: 'sh', args: [line] })).output;

  await sh(`for d in data .venv; do mv $d/deep $d/node_modules; done
    echo planted | tee -a .mcp.json .git/config .git/hooks/pre-commit`);
  expect(await sh(`grep -rs -e ${SECRET} -e planted . ; cat test/.ssh/config; git status -s`)).toBe(
    'public\n?? made\n',
  );
});
