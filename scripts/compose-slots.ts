// Compose has no loops, so slots 02 to 16 are written from the lines of slot 01.
import { readFileSync, writeFileSync } from 'node:fs';
import { WORKDIR_SLOTS } from '../contract/limits.js';

const SLOT_LINES = /(?:^.*(?:WORKDIR_\d\d_|\/workdirs\/\d\d|\*workdir).*\n)+/gm;

const slots = Array.from({ length: WORKDIR_SLOTS }, (_, index) => `${index + 1}`.padStart(2, '0'));

function repeatFirstSlot(lines: string): string {
  const [first = ''] = lines.split(/^.*WORKDIR_02_/m);
  return slots.map((slot) => first.replace(/(?<=WORKDIR_|\/workdirs\/)01/g, slot)).join('');
}

for (const name of ['compose.yml', 'compose.agent.yml']) {
  const file = new URL(`../${name}`, import.meta.url);
  const current = readFileSync(file, 'utf8');
  const wanted = current.replace(SLOT_LINES, repeatFirstSlot);
  if (wanted === current) continue;
  if (process.argv.includes('--check')) {
    console.error(
      `${name}: a slot differs from slot 01. Run \`npx tsx scripts/compose-slots.ts\`.`,
    );
    process.exitCode = 1;
  } else {
    writeFileSync(file, wanted);
  }
}
