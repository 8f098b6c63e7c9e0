import { writeFileSync } from 'node:fs';
import { execa } from 'execa';
import { outputSchemaOf } from '../../mcp/describe-tool.js';
import { everyTool } from '../../scripts/docs/tools-by-switch.js';
import { SCHEMAS_FILE } from './output-schemas.js';

/** Tests start the built command and the built guard, so every run builds first. */
export default async function build() {
  await execa('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
  // Once here, since loading the tools would take each test file a second.
  const schemas = (await everyTool()).map((tool) => [tool.name, outputSchemaOf(tool)]);
  writeFileSync(SCHEMAS_FILE, JSON.stringify(Object.fromEntries(schemas)));
}
