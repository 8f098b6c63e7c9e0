import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { CHECKOUT } from './checkout.js';

interface Packed {
  filename: string;
  files: { path: string }[];
}

/** Packs the build that this run made. Building again would rewrite it under the other tests. */
export async function pack() {
  const folder = scratch();
  const args = ['pack', '--ignore-scripts', '--json', '--pack-destination', folder];
  const { stdout } = await execa('npm', args, { cwd: CHECKOUT });
  // npm 11 prints a list of packages, and npm 12 an object.
  const { filename, files } = Object.values(JSON.parse(stdout))[0] as Packed;
  return { tarball: join(folder, filename), paths: files.map(({ path }) => path) };
}

/** A repository of the checkout as it is now, with its uncommitted changes and without its build. */
export async function gitUrl() {
  const repository = scratch();
  const git = (...args: string[]) =>
    execa('git', ['--git-dir', repository, '--work-tree', CHECKOUT, ...args]);
  await execa`git init --bare ${repository}`;
  await git('add', '--all');
  await git('-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '--message=test');
  return `git+file://${repository}`;
}

/** Installs `spec` globally under an empty prefix, and returns the path of its `bin`. */
export async function install(spec: string, bin: string) {
  const prefix = scratch();
  const mirror = await startQoderMirror();
  const env = {
    ...withoutNpmRun(process.env),
    // Neither helps the install. They keep an install script from reaching past the registry.
    QODER_CLI_MIRROR: mirror.url,
    npm_config_build_from_source: 'true',
  };
  const args = ['install', '--global', '--prefix', prefix, '--allow-git=all', spec];
  await execa('npm', args, { cwd: prefix, env, extendEnv: false });
  expect(mirror.requests, "Qoder's SDK tried to download its CLI").toEqual([]);
  return join(prefix, 'bin', bin);
}

/** `npm run` passes on the checkout's settings and tools, which a user's shell does not have. */
const withoutNpmRun = ({ PATH = '', ...env }: NodeJS.ProcessEnv) => ({
  ...Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^npm_(?!config_(?:registry|cache)$)/.test(name)),
  ),
  PATH: PATH.split(':')
    .filter((folder) => !folder.endsWith('node_modules/.bin'))
    .join(':'),
});

async function startQoderMirror() {
  const requests: unknown[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

/** Not a development dependency, because it does not run on Node 20. */
export function installConformanceSuite() {
  expect(parseInt(process.versions.node), 'The suite needs Node 24').toBeGreaterThanOrEqual(24);
  return install('@modelcontextprotocol/conformance@0.2.0-alpha.12', 'conformance');
}
