// The first step of `prepare`. It is plain JavaScript, since no dependency may be there yet.
//
// To install from git, npm clones the repository and runs `npm install` in the clone. Before npm 12,
// that inner command inherits `--global`. So it installs nothing to build with, and it replaces the
// folder that the outer command is about to fill with a link to the clone, which is then deleted.
//
// That would also lose each dependency that the outer command had put in the folder. This is why
// package.json has `bundleDependencies`: npm unpacks such a package before any of its dependencies.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { npm_config_global, npm_config_location, npm_config_include, ...env } = process.env;
const isInnerInstall = env._PACOTE_NO_PREPARE_ !== undefined;

if (isInnerInstall && !existsSync('node_modules')) {
  const folder = join(env.npm_config_global_prefix, 'lib/node_modules', env.npm_package_name);
  if (existsSync(folder) && realpathSync(folder) === process.cwd()) {
    unlinkSync(folder);
    mkdirSync(folder);
  }
  // Most optional packages are binaries, the agents' among them. The build needs only esbuild's,
  // which its install script fetches from the registry.
  npm('ci', '--ignore-scripts', '--include=dev', '--omit=optional');
  npm('rebuild', 'esbuild');
}

function npm(...args) {
  const command = [env.npm_execpath, ...args, '--prefix', process.cwd()];
  execFileSync(process.execPath, command, { env, stdio: 'inherit' });
}
