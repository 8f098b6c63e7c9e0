import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { redact, redactText } from '../../../bridge/advisor/redact.js';

const SEEDED = { seed: 90, numRuns: 300 };

/** `§` stands for the secret. */
const FORMS = [
  'Authorization: §',
  'Proxy-Authorization: §',
  'Bearer §',
  'Cookie: §',
  'api_key=§',
  'api-key: §',
  'apikey = §',
  'API key: §',
  'token=§',
  'passwd:§',
  'secret := §',
  'export AWS_SECRET_ACCESS_KEY=§',
  'https://example.test/feed?access_token=§',
  'secrets:\r\n  password: §',
  'password:\n  §',
  'deploy --token §',
  'deploy --db-password=§',
  'deploy --token --api-key §',
  'deploy --secret \\\n  §',
  'curl -u ada:§',
  'postgres://§@db.test/shop',
];

describe('redactText', () => {
  test.each(FORMS)('replaces the secret in %j and nothing else', (form) => {
    const redacted = redactText(`run ${form.replace('§', 'hunter2!')}\nthen stop`);
    expect(redacted).toBe(`run ${form.replace('§', '<redacted>')}\nthen stop`);
  });

  test.each([
    ['Authorization: Basic YWRhOnB3== next', 'Authorization: <redacted> next'],
    ['Authorization: Digest username="ada", response="1f" ok', 'Authorization: <redacted> ok'],
    ['-H "Authorization: Bearer abc" example.test', '-H "Authorization: <redacted> example.test'],
    ['Cookie: theme=dark; session=abc next', 'Cookie: <redacted> next'],
    ['{"password": "two \\" words", "a": 1}', '{"password": <redacted>, "a": 1}'],
    ['-d "{\\"token\\": \\"two words\\"}"', '-d "{\\"token\\": <redacted>}"'],
    ["env['SECRET'] = 'two words' # note", "env['SECRET'] = <redacted> # note"],
    ['password="never closed\nnext', 'password=<redacted>\nnext'],
    ['["login", "--password", "two words"]', '["login", "--password", <redacted>]'],
    [`TOKEN='it'"'"'s'x ./deploy`, 'TOKEN=<redacted> ./deploy'],
    [
      `/bin/bash -c 'cd $PWD; TOKEN='"'two words' ./deploy"`,
      '/bin/bash -c cd $PWD; TOKEN=<redacted> ./deploy',
    ],
    [
      String.raw`/bin/bash -lc "PASSWORD=\"two words\" psql -c 'a'"`,
      "/bin/bash -lc PASSWORD=<redacted> psql -c 'a'",
    ],
    ["sh -c 'a' && TOKEN='two words' b", "sh -c 'a' && TOKEN=<redacted> b"],
    ['https://x-access-token:p@ss#1@git.test/a', 'https://<redacted>@git.test/a'],
  ])('takes the whole value in %j', (text, expected) => {
    expect(redactText(text)).toBe(expected);
  });

  test.each(['PRIVATE KEY', 'OPENSSH PRIVATE KEY', 'PGP PRIVATE KEY BLOCK'])(
    'removes a %s, whether or not its last line is there',
    (kind) => {
      const start = `-----BEGIN ${kind}-----\r\nProc-Type: 4,ENCRYPTED\r\n\r\nMIIEvQ\r\n`;
      expect(redactText(`a\n${start}-----END ${kind}-----\nb`)).toBe('a\n<redacted>\nb');
      expect(redactText(`a\n${start}`)).toBe('a\n<redacted>');
    },
  );

  // Joined here so that no scanner takes this file for a leak.
  test.each([
    ...['sk-', 'sk-ant-api03-', 'sk_live_', 'ghp_', 'github_pat_', 'glpat-', 'xoxb-', 'npm_'].map(
      (prefix) => prefix + 'aB3'.repeat(12),
    ),
    `AIza${'aB3-'.repeat(9)}`,
    `AKIA${'AB34'.repeat(4)}`,
    ['eyJhbGciOiJIUzI1NiJ9', 'eyJzdWIiOiJhZGEifQ', 'c2ln'].join('.'),
  ])('knows %s by its prefix', (token) => {
    expect(redactText(`use (${token}) here`)).toBe('use (<redacted>) here');
  });

  test.each([
    'gpt-5.1-codex-max',
    'claude-opus-4-5-20251101[1m]',
    'us.anthropic.claude-sonnet-4-5-v1:0',
    'Qwen/Qwen3-Coder:480b@2025',
    'Add bearer token support, and keep the password reset page secret until Monday.',
    'The tokenizer: it splits words. The secretary: she signs.',
    'Set max_tokens: 4096, or pass --max-tokens 100.',
    'See src/token.ts:12, https://example.test:8443/@ada and ada@example.test.',
    'The task-runner-with-a-long-name reads npm_config_registry.',
    'PASSWORD=\nHOST=db.test',
  ])('leaves %j as it is', (text) => {
    expect(redactText(text)).toBe(text);
  });

  // A pattern that is quadratic would need minutes for one of these.
  test.each(['token', 'token=', '-', '--token-', 'eyJaaaaaaaa-', '://a:', ' -u ', 'a ', '"\\'])(
    'gets through a megabyte of %j',
    (piece) => {
      const flood = piece.repeat(2 ** 20 / piece.length);
      expect(redactText(`password=${flood}\n${flood}\nsecret=hunter2`)).toMatch(/=<redacted>$/);
    },
  );
});

describe('redact', () => {
  test.each([
    'api_key',
    'X-Api-Key',
    'apiKey',
    'Authorization',
    'set-cookie',
    'credentials',
    'db_password',
    'passwd',
    'clientSecret',
    'GITHUB_TOKEN',
  ])('replaces whatever is under the key %s', (key) => {
    expect(redact({ list: [{ [key]: { pin: 1234 }, name: 'kept' }], [key]: 1234 })).toEqual({
      list: [{ [key]: '<redacted>', name: 'kept' }],
      [key]: '<redacted>',
    });
  });

  test('keeps a number of tokens, but not a list of them', () => {
    expect(redact({ token_count: 200_000, tokens: ['abc'] })).toEqual({
      token_count: 200_000,
      tokens: '<redacted>',
    });
  });

  test("replaces a flag's argument in a list of arguments", () => {
    expect(redact({ argv: ['login', '--password', 'hunter2', 'now'] })).toEqual({
      argv: ['login', '--password', '<redacted>', 'now'],
    });
  });

  test('cuts strings to 4096 whole characters and lists to 50 items', () => {
    const full = '😀'.repeat(4096);
    expect(redact({ full, over: `${full}x`, list: Array(51).fill(1) })).toEqual({
      full,
      over: `${full}…`,
      list: Array(50).fill(1),
    });
  });

  test('leaves no half of a secret that lies across the cut', () => {
    const { text } = redact({ text: `${'x'.repeat(4080)} https://ada:hunter2hunter2@db.test` });
    expect(text).not.toContain('hun');
  });

  test('cuts nesting that has no end', () => {
    const loop: Record<string, unknown> = {};
    loop.next = loop;
    expect(JSON.stringify(redact(loop))).toBe(`${'{"next":'.repeat(16)}"…"${'}'.repeat(16)}`);
  });

  test('lets no secret out, in any form, letter case, company or depth', () => {
    const secret = fc.stringMatching(/^[A-Za-z0-9][A-Za-z0-9_.+!$%*~-]{11,40}$/);
    const form = fc.mixedCase(fc.constantFrom(...FORMS));
    const entry = fc.tuple(fc.lorem(), form, secret, fc.constantFrom(' ', '\t', '\n', '\r\n'));
    const wrappers = fc.array(
      fc.constantFrom(
        (inner: unknown) => [1, inner],
        (inner: unknown) => ({ inner }),
        (inner: unknown) => (typeof inner === 'string' ? { [inner]: true } : inner),
      ),
      { maxLength: 5 },
    );
    fc.assert(
      fc.property(fc.array(entry, { minLength: 1, maxLength: 4 }), wrappers, (entries, wraps) => {
        const text = entries
          .map(([prose, form, secret, gap]) => `${prose} ${form.split('§').join(secret)}${gap}`)
          .join('');
        const nested = wraps.reduce<unknown>((inner, wrap) => wrap(inner), text);
        const sent = JSON.stringify(redact({ nested }));
        expect(sent).toContain('<redacted>');
        for (const [, , secret] of entries) expect(sent).not.toContain(secret);
      }),
      SEEDED,
    );
  });

  test('changes nothing in data that holds no secret', () => {
    const leaf = fc.oneof(fc.lorem({ mode: 'sentences' }), fc.integer(), fc.boolean());
    const key = fc.lorem({ maxCount: 1 });
    fc.assert(
      fc.property(fc.dictionary(key, fc.oneof(leaf, fc.array(leaf))), (data) => {
        expect(redact(data)).toEqual(data);
      }),
      SEEDED,
    );
  });
});
