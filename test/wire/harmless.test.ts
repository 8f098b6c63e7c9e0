import fc from 'fast-check';
import { expect, test } from 'vitest';
import { harmlessCommand, harmlessJson, harmlessLine, harmlessText } from '../../wire/harmless.js';

test.each([
  ['an escape sequence', '\u001B]0;title\u0007', '\\u001b]0;title\\u0007'],
  ['an 8-bit escape sequence', '\u009B2J', '\\u009b2J'],
  ['a return that would overwrite the line', 'rm -rf ~\rls', 'rm -rf ~\\u000dls'],
  ['a bidi override', 'a\u202Eb\u2066', 'a\\u202eb\\u2066'],
  ['an invisible tag', 'a\u{E0041}', 'a\\udb40\\udc41'],
])('%s is spelled out', (_, text, shown) => {
  expect([harmlessLine(text), harmlessText(text)]).toEqual([shown, shown]);
});

test('ordinary text in any script is left alone', () => {
  const text = 'naïve 漢字 עברית می\u200Cخواهم 👩‍💻';
  expect(harmlessLine(text)).toBe(text);
});

test('line breaks and tabs survive in text, but not on one line', () => {
  expect(harmlessText('a\r\n\tb\n')).toBe('a\n\tb\n');
  expect(harmlessLine('a\n\tb')).toBe('a\\u000a\\u0009b');
});

test('JSON holds no control or bidi character, and parses back to the same value', () => {
  const unit = fc.oneof(
    fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
    fc.constantFrom('\\', '\r\n', '\u001B', '\u007F', '\u009B', '\u202E', '\u2028', '\u{E0041}'),
  );
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const json = harmlessJson({ text });
      expect(json).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
      expect(JSON.parse(json)).toEqual({ text });
    }),
    { seed: 8 },
  );
});

test.each([
  ['echo a \\\r\nrm b', 'echo a \\\\u000d\nrm b'],
  ['ls\u00A0# ; rm b', 'ls\\u00a0# ; rm b'],
  ['ls \u200D# ; rm b', 'ls \\u200d# ; rm b'],
  ['ls \uFE0F\u3164# ; rm b', 'ls \\ufe0f\\u3164# ; rm b'],
  ['cat 首页.md\n\tls', 'cat 首页.md\n\tls'],
])('the command %j does not pass for another', (command, shown) => {
  expect(harmlessCommand(command)).toBe(shown);
});
