import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/** The licence of each package that has a file among `inputs`, which a copy of its code must carry. */
export function collectLicenses(inputs: readonly string[]): string {
  const folders = new Set(inputs.flatMap((file) => PACKAGE_FOLDER.exec(file) ?? []));
  return [...folders].toSorted().map(licenseOf).join('\n\n');
}

function licenseOf(folder: string): string {
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json')) as Record<string, string>;
  const texts = readdirSync(folder).filter((file) => /^(?:licen[cs]e|notice)/i.test(file));
  return [`===== ${name} ${version} (${license}) =====`, ...texts.map(read)].join('\n\n');
}
