// What of the user's home ordinary work needs: compilers, package managers and their caches.

import { delimiter, join } from 'node:path';
import type { Environment } from '../contract/environment.js';
import type { Mount } from '../linux/bubblewrap.js';
import type { Lender } from './lend.js';
import { words } from './words.js';

/** Below the home folder. Where a tool keeps credentials beside its programs, only a part is named. */
const IN_HOME = words(`
  .nvm .volta .fnm .nodenv .bun/bin .deno/bin .local/share/fnm
  .pyenv .rye miniconda3 miniforge3 anaconda3 micromamba .python-version .local/lib
  .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx
  .virtualenvs .local/share/virtualenvs .cache/pypoetry/virtualenvs
  .rustup .cargo/bin go/bin sdk .goenv .sdkman .jenv .dotnet/sdk .ghcup .opam .elan .juliaup
  .rbenv .rvm .rubies .gem/ruby .local/share/gem/ruby
  .asdf .tool-versions .local/share/mise
  .cache/ms-playwright .cache/puppeteer .cache/Cypress
`);

/** Each names a toolchain or a file of certificates. The variable is passed on, and its path lent. */
export const PATH_VARIABLES = words(`
  NVM_DIR VOLTA_HOME FNM_DIR NODENV_ROOT PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX RUSTUP_HOME GOROOT
  RBENV_ROOT GEM_HOME SDKMAN_DIR JAVA_HOME DOTNET_ROOT ANDROID_HOME
  ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR PLAYWRIGHT_BROWSERS_PATH
  SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT
`);

/** Caches that are not below ~/.cache. Each is a link into it, so that it lasts too. */
export const OTHER_CACHES = words(`
  .npm .yarn/berry .bun/install/cache .cargo/registry .cargo/git go/pkg
  .m2/repository .gradle/caches .gradle/wrapper .nuget/packages .pub-cache
`);

/** Settings that name a mirror or a proxy. The sandbox gets them without their credentials. */
export const TOOL_SETTINGS = words(`
  .npmrc .yarnrc.yml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml
  .cargo/config.toml .config/go/env .config/mise/config.toml
`);

/** The user's name in a URL may be a mail address, with an `@` of its own. */
export const withoutUrlLogins = (text: string): string =>
  text.replaceAll(/(?<=:\/\/)[^/\s]+@/g, '');

export const withoutCredentials = (settings: string): string =>
  withoutUrlLogins(settings).replaceAll(
    /^[^=\n]*(?:auth|token|passw|secret|key)[^=\n]*[=:].*$/gim,
    '',
  );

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
