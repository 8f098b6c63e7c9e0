import { cpSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { execa } from 'execa';
import { CHECKOUT } from './checkout.js';

export interface Image {
  /** Stands for the image's `/`, less what the base image brings. */
  root: string;
  workdir: string;
  user?: string;
  /** The Debian packages that it installs. This machine's own stand in for them. */
  packages?: string[];
  entrypoint?: string[];
}

/** Follows the Dockerfile step by step under `folder`, with this machine's Node as the base image. */
export async function buildImage(folder: string) {
  const context = join(folder, 'context');
  for (const name of contextEntries()) {
    cpSync(join(CHECKOUT, name), join(context, name), { recursive: true });
  }

  const rootOf = (stage: string) => join(folder, 'stages', stage);
  let image!: Image;
  for (const line of linesOf('Dockerfile')) {
    const [instruction, ...args] = line.split(/\s+/) as [string, string, ...string[]];
    const rest = args.join(' ');
    if (instruction === 'FROM') image = { root: rootOf(args[2] ?? 'final'), workdir: '/' };
    else if (instruction === 'WORKDIR') image.workdir = rest;
    else if (instruction === 'USER') image.user = rest;
    else if (instruction === 'ENTRYPOINT') image.entrypoint = JSON.parse(rest);
    else if (line.startsWith('RUN apt-get')) image.packages = packagesIn(rest);
    else if (instruction === 'RUN') await execa(rest, { shell: true, cwd: inside(image, '.') });
    else if (instruction === 'COPY') {
      const stage = /^--from=(.+)/.exec(args[0])?.[1];
      copy(stage ? rootOf(stage) : context, stage ? args.slice(1) : args, image);
    } else throw new Error(`This test cannot follow: ${line}`);
  }
  return image;
}

const packagesIn = (command: string) =>
  /apt-get install (?:--\S+ )*([^&]*)/.exec(command)![1]!.trim().split(' ');

/** `.dockerignore` leaves out everything, then names what it lets through. */
function contextEntries() {
  const [first, ...exceptions] = linesOf('.dockerignore');
  if (first !== '*') throw new Error('.dockerignore no longer starts by leaving everything out');
  return readdirSync(CHECKOUT).filter((name) => exceptions.includes(`!${name}`));
}

function copy(from: string, paths: string[], image: Image) {
  const target = paths.at(-1)!;
  for (const source of paths.slice(0, -1)) {
    const name = target.endsWith('/') ? posix.basename(source) : '';
    const options = { recursive: true, verbatimSymlinks: true };
    cpSync(join(from, source), join(inside(image, target), name), options);
  }
}

function inside({ root, workdir }: Image, path: string) {
  mkdirSync(join(root, workdir), { recursive: true });
  return join(root, posix.resolve(workdir, path));
}

const linesOf = (name: string) =>
  readFileSync(join(CHECKOUT, name), 'utf8')
    .replaceAll('\\\n', '')
    .split('\n')
    .filter((line) => line !== '' && !line.startsWith('#'));
