import { expect, test } from 'vitest';
import { findTestCommand } from '../../cli/init/find-test-command.js';
import { scratch } from '../support/scratch.js';

const withScript = (line: string) => JSON.stringify({ scripts: { test: line } });

test.each([
  ['npm test', { 'package.json': `\uFEFF${withScript('vitest')}` }],
  ['pnpm test', { 'package.json': withScript('vitest'), 'pnpm-lock.yaml': '' }],
  ['cargo test', { 'Cargo.toml': '' }],
  ['go test ./...', { 'go.mod': '' }],
  ['uv run pytest', { 'pyproject.toml': '[tool.pytest.ini_options]', 'uv.lock': '' }],
  ['make test', { Makefile: 'all:\r\ntest: all\r\n' }],
  [undefined, { 'package.json': withScript('echo "Error: no test specified" && exit 1') }],
  [undefined, { 'package.json': '{ "scripts": {}, "directories": { "test": "tests" } }' }],
  [undefined, { 'letter.docx': '', 'Makefile/a': '' }],
])('%s is found in %j', (line, files) => {
  expect(findTestCommand(scratch(files))).toBe(line);
});
