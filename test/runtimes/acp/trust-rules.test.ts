import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isTrusted, readTrustRules } from '../../../runtimes/acp/trust-rules.js';
import { scratch } from '../../support/scratch.js';

const provider = { title: 'Acme', binVariable: 'SERVERFS_ACME_BIN' };
const read = (text: string, format: 'levels' | 'list' = 'levels') =>
  readTrustRules(provider, join(scratch({ 'trust.json': text }), 'trust.json'), format);

test.each([
  [{}, undefined],
  [{ '/srv/ap': 'TRUST_FOLDER', '/srv/app/sub': 'TRUST_FOLDER' }, undefined],
  [{ '/': 'TRUST_FOLDER' }, true],
  [{ '/srv/other': 'TRUST_PARENT' }, true],
  [{ '/srv/app/': 'TRUST_FOLDER', '/srv': 'DO_NOT_TRUST' }, true],
  [{ '/srv': 'TRUST_FOLDER', '/srv/app': 'DO_NOT_TRUST' }, false],
  [{ '/srv/app/sub': 'TRUST_PARENT', '/srv/app': 'DO_NOT_TRUST' }, false],
])('under %j the trust of /srv/app is %s', (levels, expected) => {
  expect(isTrusted(read(JSON.stringify(levels)), '/srv/app')).toBe(expected);
});

test('a rule may name its folder through a link', () => {
  const [folder, link] = [scratch(), join(scratch(), 'link')];
  symlinkSync(folder, link);
  expect(isTrusted([{ folder: link, isTrusted: false }], folder)).toBe(false);
});

test('a file may have a BOM, CRLF and comments, or be missing', () => {
  const text = '\uFEFF// Managed.\r\n{ /* "x" */ "trustedFolders": ["/a//b", "/c/*"] }\r\n';
  expect(read(text, 'list').map(({ folder }) => folder)).toEqual(['/a//b', '/c/*']);
  expect(read('{}', 'list')).toEqual([]);
  expect(readTrustRules(provider, join(scratch(), 'absent.json'), 'levels')).toEqual([]);
});

test.each(['{', '[]', '{"/srv": "MAYBE"}'])('the file %s is refused by its name', (text) => {
  expect(() => read(text)).toThrow('Mend its trust.json');
});
