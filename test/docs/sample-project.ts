import { type Step, step } from '../support/model-script.js';

/** The repository `~/app`, on which the manual's examples run. All that is not ignored is committed. */
export const SAMPLE_FILES = {
  '.env': 'TOKEN=secret\n',
  '.gitignore': '.env\n',
  'README.md': '# App\n\nIt adds two numbers.\n',
  'package.json': '{ "type": "module", "scripts": { "test": "node sum.test.js" } }\n',
  'sum.js': 'export const sum = (a, b) => a - b;\n',
  'sum.test.js': `import { sum } from './sum.js';

if (sum(1, 2) !== 3) {
  console.log('sum(1, 2) should be 3');
  process.exit(1);
}
`,
};

const PATCH = `*** Begin Patch
*** Update File: sum.js
@@
-export const sum = (a, b) => a - b;
+export const sum = (a, b) => a + b;
*** End Patch`;

/** What the scripted model does for each prompt that an example gives to an agent, or to one agent. */
export const MODEL_REPLIES: Record<string, Step[]> = {
  'Fix the failing test.': [
    step.escalate('sed -i s/-/+/ sum.js'),
    step.say('sum() subtracted. Now it adds.'),
  ],
  'Fix the bug in sum.js.': [
    step.shell(`apply_patch <<'EOF'\n${PATCH}\nEOF`),
    step.say('sum() subtracted. Now it adds.'),
  ],
  'claude: Fix the failing test.': [step.say('All tests pass.')],
  'Review the change to sum.js.': [step.say('It is right.')],
  'Why does the test fail?': [step.shell('cat sum.js'), step.say('sum() subtracts.')],
};
