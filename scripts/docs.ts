import { readFileSync, writeFileSync } from 'node:fs';
import { CHART_BLOCKS } from './docs/charts.js';
import { SETTING_BLOCKS } from './docs/settings-reference.js';
import { toolReference } from './docs/tool-reference.js';

/** Each block stands in its file between `<!-- generated: NAME -->` and `<!-- /generated -->`. */
const BLOCKS = [
  { file: 'docs/tools.md', name: 'tools', render: toolReference },
  ...CHART_BLOCKS,
  ...SETTING_BLOCKS,
];

const checking = process.argv.includes('--check');

for (const { file, name, render } of BLOCKS) {
  const path = new URL(`../${file}`, import.meta.url);
  const text = readFileSync(path, 'utf8');
  const block = new RegExp(`(?<=<!-- generated: ${name} -->\\n).*?(?=<!-- /generated -->)`, 's');
  if (!block.test(text)) throw new Error(`${file} has no block called ${name}.`);

  const content = await render();
  const fresh = text.replace(block, () => `\n${content}\n\n`);
  if (fresh === text) continue;
  if (checking) {
    console.error(`${file} is out of date. Run \`npm run docs\`.`);
    process.exitCode = 1;
  } else {
    writeFileSync(path, fresh);
  }
}
