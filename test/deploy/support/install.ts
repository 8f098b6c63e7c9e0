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

/** Installs `spec` into an empty project outside the checkout, and returns the path of its `bin`. */
export async function install(spec: string, bin: string) {
  const cwd = scratch({ 'package.json': '{}' });
  // No install script downloads a binary from outside the registry.
  const env = { QODER_SKIP_DOWNLOAD: '1', npm_config_build_from_source: 'true' };
  await execa({ cwd, env })`npm install --allow-git=all ${spec}`;
  return join(cwd, 'node_modules/.bin', bin);
}

/** Not a development dependency, because it does not run on Node 20. */
export function installConformanceSuite() {
  expect(parseInt(process.versions.node), 'The suite needs Node 24').toBeGreaterThanOrEqual(24);
  return install('@modelcontextprotocol/conformance@0.2.0-alpha.12', 'conformance');
}
