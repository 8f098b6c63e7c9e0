// What of the user's home ordinary work needs: compilers, package managers and their caches.
import { delimiter, join } from 'node:path';
import type { Environment } from '../contract/environment.js';
import type { Mount } from '../linux/bubblewrap.js';
import type { Lender } from './lend.js';

/** Below the home folder. Where a tool keeps credentials beside its programs, only a part is named. */
const IN_HOME = [
  ...['.nvm', '.volta', '.fnm', '.nodenv', '.bun/bin', '.deno/bin'],
  ...['.pyenv', '.rye', 'miniconda3', 'miniforge3', 'anaconda3', 'micromamba'],
  ...['.rustup', '.cargo/bin', 'go/bin', 'sdk', '.goenv'],
  ...['.rbenv', '.rvm', '.rubies', '.gem/ruby', '.sdkman', '.jenv', '.dotnet/sdk'],
  ...['.asdf', '.tool-versions', '.python-version', '.ghcup', '.opam', '.elan', '.juliaup'],
  ...['mise', 'fnm', 'uv/python', 'uv/tools', 'pipx', 'virtualenvs', 'gem/ruby'].map(
    (name) => `.local/share/${name}`,
  ),
  ...['.local/lib', '.local/pipx', '.virtualenvs'],
  // Browsers for tests, and the environments that Poetry keeps apart from their projects.
  ...['ms-playwright', 'puppeteer', 'Cypress', 'pypoetry/virtualenvs'].map(
    (name) => `.cache/${name}`,
  ),
];

/** Each names a toolchain or a file of certificates. The variable is passed on, and its path lent. */
export const PATH_VARIABLES = [
  ...['NVM_DIR', 'VOLTA_HOME', 'FNM_DIR', 'NODENV_ROOT', 'PYENV_ROOT', 'RUSTUP_HOME', 'GOROOT'],
  ...['RBENV_ROOT', 'GEM_HOME', 'SDKMAN_DIR', 'JAVA_HOME', 'DOTNET_ROOT', 'ANDROID_HOME'],
  ...['ASDF_DIR', 'ASDF_DATA_DIR', 'MISE_DATA_DIR', 'VIRTUAL_ENV', 'CONDA_PREFIX'],
  ...['PLAYWRIGHT_BROWSERS_PATH', 'SSL_CERT_FILE', 'SSL_CERT_DIR', 'NODE_EXTRA_CA_CERTS'],
  ...['REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'PIP_CERT'],
];

/** Caches that are not below ~/.cache. Each is a link into it, so that it lasts too. */
export const OTHER_CACHES = [
  ...['.npm', '.yarn/berry', '.bun/install/cache', '.cargo/registry', '.cargo/git', 'go/pkg'],
  ...['.m2/repository', '.gradle/caches', '.gradle/wrapper', '.nuget/packages', '.pub-cache'],
];

/** Settings that name a mirror or a proxy. The sandbox gets them without their credentials. */
export const TOOL_SETTINGS = [
  ...['.npmrc', '.yarnrc.yml', '.config/pip/pip.conf', '.pip/pip.conf', '.config/uv/uv.toml'],
  ...['.cargo/config.toml', '.config/go/env', '.config/mise/config.toml'],
];

export const withoutCredentials = (settings: string): string =>
  settings
    .replaceAll(/(?<=:\/\/)[^/@\s]+@/g, '')
    .replaceAll(/^[^=\n]*(?:auth|token|passw|secret|key)[^=\n]*[=:].*$/gim, '');

export function lendToolchains(lender: Lender, env: Environment): Mount[] {
  const folders = (env.PATH ?? '').split(delimiter).filter((path) => !IN_SYSTEM.test(path));
  return [
    ...IN_HOME.flatMap((path) => lender.found(join(lender.home, path))),
    ...PATH_VARIABLES.flatMap((name) => lender.found(env[name] ?? '')),
    ...folders.flatMap((path) => lender.programFolder(path)),
  ];
}

/** The distribution's own folders. They hold hundreds of links, and none that leaves the system. */
const IN_SYSTEM = /^(?:\/usr)?\/(?:s?bin|games)\/?$/;
