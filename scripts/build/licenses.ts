import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/** These ask no more of a copy than that it carry their text. */
const PERMISSIVE = ['Apache-2.0', 'BSD-2-Clause', 'BSD-3-Clause', 'ISC', 'MIT'];

/** The MCP SDK has these built into its own files, without their licences. */
const WITHIN_MCP_SDK = [
  'ajv',
  'ajv-formats',
  'content-type',
  'fast-deep-equal',
  'fast-uri',
  'json-schema-traverse',
].map((name) => `node_modules/${name}`);

/** The licence of each package that has a file among `inputs`. Throws if one may not be bundled. */
export function collectLicenses(inputs: readonly string[]): string {
  const folders = inputs.flatMap((file) => PACKAGE_FOLDER.exec(file) ?? []);
  const licenses = [...new Set([...folders, ...WITHIN_MCP_SDK])].map(licenseOf);
  return [...new Set(licenses)].toSorted().join('\n\n');
}

function licenseOf(folder: string): string {
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8').trim();
  const { name, license = 'none' } = JSON.parse(read('package.json')) as Record<string, string>;
  if (!PERMISSIVE.includes(license)) {
    throw new Error(`${name} may not be bundled: its licence is "${license}".`);
  }
  const texts = readdirSync(folder).filter((file) => /^(?:licen[cs]e|notice)/i.test(file));
  if (texts.length === 0) throw new Error(`${name} has no licence file to ship with the bundle.`);
  return [`===== ${name} (${license}) =====`, ...texts.map(read)].join('\n\n');
}
