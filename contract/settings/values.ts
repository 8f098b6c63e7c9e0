import { domainToASCII } from 'node:url';
import { z } from 'zod';

/** Parses the text of a variable or flag. Its error message is printed after the setting's name. */
export type Value<T> = z.ZodType<T, string>;

/** The longest delay that a timer supports. Node fires a timer with a longer one at once. */
export const MAX_TIMER_SECONDS = 2_147_483;

export const text = z.string();

export const boolean = z.stringbool({
  truthy: ['true', '1', 'yes', 'on'],
  falsy: ['false', '0', 'no', 'off'],
  error: 'must be true or false',
});

export const wholeNumber = (min: number, max?: number): Value<number> =>
  numeric(
    /^\d{1,15}$/,
    (value) => value >= min && value <= (max ?? value),
    `must be a whole number ${max === undefined ? `of at least ${min}` : `from ${min} to ${max}`}`,
  );

export const count = wholeNumber(1);

/** A transfer is sent as one base64 string, and a string holds at most 512 MiB. */
export const transferBytes = wholeNumber(1, 268_435_456);

/** Typed in seconds, which may be fractional; read as milliseconds. */
export const secondsAsMs: Value<number> = numeric(
  /^\d*\.?\d+$/,
  (value) => value > 0 && value <= MAX_TIMER_SECONDS,
  `must be a number of seconds above 0 and at most ${MAX_TIMER_SECONDS}`,
).transform((seconds) => Math.ceil(seconds * 1000));

export const list: Value<string[]> = text.transform((typed) =>
  typed
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean),
);

/** A glob with one of these mistakes would match nothing, and so leave a secret readable. */
const denyGlob = text
  .refine((glob) => !glob.startsWith('!'), 'can only deny, so no glob may begin with !')
  .refine(
    (glob) => !/^(?:\.\.?|~)\//.test(glob),
    "takes paths from the workdir's root, with no ./, ../ or ~/",
  )
  .refine((glob) => !/(?<!\\)[{}]/.test(glob), 'takes no braces: write *.a,*.b for *.{a,b}')
  .refine((glob) => !/^["'‘’“”]|["'‘’“”]$/.test(glob), 'takes no quotes around a single glob')
  .refine((glob) => !/\\(?:\w|$)|\p{Control}/u.test(glob), 'takes / between names, on one line')
  .refine((glob) => !/(?<!\\)[;，、；]/.test(glob), 'takes a plain comma between globs')
  .refine((glob) => !/(?<!\\)\[[^\]]*$/.test(glob), 'takes no brackets around the list');

export const denyGlobs: Value<string[]> = list.pipe(z.array(denyGlob));

/** One of `options`, typed in any letter case. */
export const oneOf = <const Option extends string>(options: readonly Option[]): Value<Option> =>
  text.transform((typed, context) => {
    const option = options.find((candidate) => candidate.toLowerCase() === typed.toLowerCase());
    if (option === undefined) context.addIssue(`must be one of ${options.join(', ')}`);
    return option ?? z.NEVER;
  });

/** Without a final slash, so that a path can follow. */
export const httpUrl: Value<string> = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// address' })
  .transform((url) => url.replace(/\/+$/, ''));

/** The sidecar speaks plain HTTP, at the root of its port. */
export const sidecarUrl: Value<string> = httpUrl.pipe(
  text.regex(/^http:\/\/[^/?#]+$/i, 'must be http://HOST:PORT, with no path'),
);

/** Read as an origin. It may be typed with `/mcp`, as a client is given it. */
export const publicUrl: Value<string> = text.transform((typed, context) => {
  const url = URL.parse(typed);
  const isBare = url && /^\/(?:mcp\/?)?$/.test(url.href.slice(url.origin.length));
  if (isBare && url.protocol === 'https:') return url.origin;
  context.addIssue('must be an https:// address with no path, such as https://files.example.com');
  return z.NEVER;
});

export const apiKey = text.regex(/^[!-~]+$/, 'must be ASCII without spaces');

export const alias = text.regex(
  /^[A-Za-z][A-Za-z0-9_-]{0,31}$/,
  'must be a letter followed by at most 31 letters, digits, _ or -',
);

/** Values of a Host header, in lower case, as `name` or `name:port`. */
export const hostList: Value<string[]> = list.pipe(
  z.array(
    text
      .toLowerCase()
      .regex(
        /^(?:\[[\da-f:.]+\]|[\w.-]+)(?::\d+)?$/,
        'must list names such as files.example.com or mcp:8000',
      ),
  ),
);

const NOT_A_HOST = 'must list exact host names such as files.example.com: no *, URL or port';

const exactHost = text
  .regex(/^[^/\\?#]+$/, NOT_A_HOST)
  .transform((typed) => domainToASCII(typed).replace(/\.$/, ''))
  .pipe(text.regex(/^[\w-]+(?:\.[\w-]+)*$/, NOT_A_HOST));

/** In lower-case IDNA form, without a trailing dot. */
export const exactHostList: Value<string[]> = list.pipe(z.array(exactHost));

function numeric(form: RegExp, fits: (value: number) => boolean, error: string): Value<number> {
  return text.refine((typed) => form.test(typed) && fits(Number(typed)), error).transform(Number);
}
